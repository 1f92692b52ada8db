#include "client/cpp/file_writer.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string_view>
#include <utility>
#include <vector>

namespace variate::client {
namespace {

// MADV_POPULATE_WRITE, which C libraries older than Linux 5.14 do not name.
constexpr int kPopulateForWriting = 23;

// Mapping and unmapping stop all of a process's threads, and mapped pages count as its memory.
constexpr off_t kWindowBytes = off_t{8} << 20;

// Network file systems fetch each mapped page before it is overwritten.
bool MapsWell(int descriptor) {
  constexpr int kXfsMagic = 0x58465342;
  struct statfs system = {};
  return fstatfs(descriptor, &system) == 0 &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == kXfsMagic ||
          system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

// A store past the end of the file would be lost, though its page can be mapped.
off_t MappableBytes(int descriptor) {
  struct stat file = {};
  return MapsWell(descriptor) && fstat(descriptor, &file) == 0 ? file.st_size : 0;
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

// A mapping of `kWindowBytes` of the file, which may reach past its end.
class PlacedWriter::Window {
 public:
  Window(int descriptor, off_t start)
      : memory_(
            mmap(nullptr, kWindowBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, start)) {
    // One fault for each huge page is 25 times faster on ext4.
    if (memory_ != MAP_FAILED) madvise(memory_, kWindowBytes, MADV_HUGEPAGE);
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    if (memory_ != MAP_FAILED) munmap(memory_, kWindowBytes);
  }

  // Returns false, having written nothing, if the pages cannot be had.
  bool Copy(const absl::Cord& bytes, off_t offset) const {
    if (memory_ == MAP_FAILED) return false;
    char* const target = static_cast<char*>(memory_) + offset;
    const off_t into_page = offset % getpagesize();
    // Here a full disk is an error, where a store would raise SIGBUS.
    return madvise(target - into_page, into_page + bytes.size(), kPopulateForWriting) == 0 &&
           absl::CopyCordToSpan(bytes, {target, bytes.size()}) == bytes.size();
  }

 private:
  void* const memory_;
};

PlacedWriter::PlacedWriter(int descriptor)
    : descriptor_(descriptor), mappable_bytes_(MappableBytes(descriptor)) {}

absl::Status PlacedWriter::Write(absl::Cord bytes, off_t position) {
  // Writes to one file take turns on its lock, which bounds them at one core's speed.
  while (!bytes.empty() && std::cmp_less_equal(position + bytes.size(), mappable_bytes_)) {
    const off_t offset = position % kWindowBytes;
    const absl::Cord part = bytes.Subcord(0, kWindowBytes - offset);
    if (!Claim(position - offset, part.size())->Copy(part, offset)) break;
    bytes.RemovePrefix(part.size());
    position += static_cast<off_t>(part.size());
  }
  return WriteAll(descriptor_, std::move(bytes), position);
}

std::shared_ptr<PlacedWriter::Window> PlacedWriter::Claim(off_t start, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  OpenWindow& open = windows_[start];
  if (open.window == nullptr) open.window = std::make_shared<Window>(descriptor_, start);
  std::shared_ptr<Window> window = open.window;
  open.claimed_bytes += bytes;
  if (std::cmp_equal(open.claimed_bytes, kWindowBytes)) windows_.erase(start);
  return window;
}

}  // namespace variate::client
