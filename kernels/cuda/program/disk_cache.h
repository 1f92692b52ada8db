// Compiled kernels on disk, so that they outlast the server.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_DISK_CACHE_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_DISK_CACHE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace variate::cuda {

// A file holds a checksum, its whole key and the value, so a damaged file or another key's is a
// miss. So is any error. Several processes may share the folder, which only its owner can open.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, uint64_t capacity_bytes)
      : folder_(std::move(folder)), capacity_(capacity_bytes) {}

  std::optional<std::string> Find(std::string_view key) const;

  // Removes the files that were used longest ago to stay within the capacity.
  void Insert(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path PathOf(std::string_view key) const;

  std::filesystem::path folder_;
  uint64_t capacity_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_DISK_CACHE_H_
