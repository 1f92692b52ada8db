#include "kernels/cuda/program/disk_cache.h"

#include <unistd.h>

#include <fstream>
#include <functional>
#include <iterator>
#include <map>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"

namespace variate::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".kernel";
constexpr size_t kChecksumSize = 8;

std::string Checksum(std::string_view bytes) {
  return absl::StrCat(
      absl::Hex(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), absl::kZeroPad8));
}

std::string Heading(std::string_view key) { return absl::StrCat(" ", key.size(), " ", key); }

}  // namespace

fs::path DiskCache::PathOf(std::string_view key) const {
  return folder_ / absl::StrCat(absl::Hex(std::hash<std::string_view>()(key)), kExtension);
}

std::optional<std::string> DiskCache::Find(std::string_view key) const {
  std::ifstream file(PathOf(key), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto checked = std::string_view(bytes).substr(std::min(kChecksumSize, bytes.size()));
  const std::string heading = Heading(key);
  if (!checked.starts_with(heading) || !bytes.starts_with(Checksum(checked))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(PathOf(key), fs::file_time_type::clock::now(), ignored);
  return std::string(checked.substr(heading.size()));
}

void DiskCache::Insert(std::string_view key, std::string_view value) const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  const std::string checked = absl::StrCat(Heading(key), value);
  const fs::path unfinished = folder_ / absl::StrCat("new-", getpid(), kExtension);
  std::ofstream(unfinished, std::ios::binary) << Checksum(checked) << checked;
  fs::rename(unfinished, PathOf(key), error);

  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    if (entry.path().extension() == kExtension) by_use.emplace(entry.last_write_time(error), entry);
  }
  uint64_t bytes = 0;
  for (const auto& [time, path] : by_use) {
    const uint64_t size = fs::file_size(path, error);
    if (!error) bytes += size;
    if (bytes > capacity_) fs::remove(path, error);
  }
}

}  // namespace variate::cuda
