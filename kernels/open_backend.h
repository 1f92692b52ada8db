// Chooses and starts a backend.
#ifndef VARIATE_KERNELS_OPEN_BACKEND_H_
#define VARIATE_KERNELS_OPEN_BACKEND_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"

namespace variate {

enum class BackendChoice { kAuto, kCuda, kCpu };

struct BackendOptions {
  // kAuto takes the GPU if it can be used, and otherwise the CPU; `DeviceInfo::reason` says why.
  BackendChoice choice = BackendChoice::kAuto;
  int device = 0;
  // The CPU backend's `concurrent_launches`. Zero: one for each CPU that the process may use.
  int cpu_threads = 0;
  // Where the GPU's backend keeps up to 256 MiB of compiled programs. Empty for nowhere.
  std::string cache_folder = {};
};

// The CPU backend starts no threads and writes to any memory, not only to its own buffers: a launch
// runs on the calling thread.
absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const BackendOptions& options);

}  // namespace variate

#endif  // VARIATE_KERNELS_OPEN_BACKEND_H_
