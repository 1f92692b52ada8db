#include "client/cpp/file_writer.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string_view>
#include <vector>

namespace variate::client {
namespace {

// MADV_POPULATE_WRITE, which C libraries older than Linux 5.14 do not name.
constexpr int kPopulateForWriting = 23;

// Network file systems fetch each mapped page before it is overwritten.
bool MapsWell(int descriptor) {
  constexpr int kXfsMagic = 0x58465342;
  struct statfs system = {};
  return fstatfs(descriptor, &system) == 0 &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == kXfsMagic ||
          system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

// Returns false, having written nothing, unless that part of the file exists and can be mapped.
bool CopyThroughMapping(int descriptor, const absl::Cord& bytes, off_t position) {
  // A window of whole huge pages takes one fault for each, which is 25 times faster on ext4.
  constexpr off_t kHugePage = off_t{2} << 20;
  const off_t skip = position % kHugePage;
  const size_t size = (skip + bytes.size() + kHugePage - 1) / kHugePage * kHugePage;
  void* window =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, position - skip);
  if (window == MAP_FAILED) return false;
  madvise(window, size, MADV_HUGEPAGE);
  char* const target = static_cast<char*>(window) + skip;
  const off_t into_page = skip % getpagesize();
  // Here a full disk is an error, where a store would raise SIGBUS.
  const bool copied =
      madvise(target - into_page, into_page + bytes.size(), kPopulateForWriting) == 0 &&
      absl::CopyCordToSpan(bytes, {target, bytes.size()}) == bytes.size();
  munmap(window, size);
  return copied;
}

}  // namespace

absl::Status WriteAll(int descriptor, absl::Cord bytes, std::optional<off_t> position) {
  std::vector<iovec> parts;
  while (!bytes.empty()) {
    parts.clear();
    for (const std::string_view part : bytes.Chunks()) {
      parts.push_back({const_cast<char*>(part.data()), part.size()});
      if (parts.size() == IOV_MAX) break;
    }
    const int count = static_cast<int>(parts.size());
    const ssize_t written = position ? pwritev(descriptor, parts.data(), count, *position)
                                     : writev(descriptor, parts.data(), count);
    if (written < 0) {
      if (errno == EINTR) continue;
      return absl::ErrnoToStatus(errno, "cannot write the output");
    }
    bytes.RemovePrefix(written);
    if (position) *position += written;
  }
  return absl::OkStatus();
}

absl::Status WriteAll(int descriptor, std::string_view bytes, std::optional<off_t> position) {
  return WriteAll(descriptor, absl::MakeCordFromExternal(bytes, [] {}), position);
}

PlacedWriter::PlacedWriter(int descriptor)
    : descriptor_(descriptor), maps_well_(MapsWell(descriptor)) {}

absl::Status PlacedWriter::Write(const absl::Cord& bytes, off_t position) const {
  // Writes to one file take turns on its lock, which bounds them at one core's speed.
  if (maps_well_ && CopyThroughMapping(descriptor_, bytes, position)) return absl::OkStatus();
  return WriteAll(descriptor_, bytes, position);
}

}  // namespace variate::client
