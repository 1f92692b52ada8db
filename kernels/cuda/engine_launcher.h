// Launches draws from the engines that are not Philox.
#ifndef VARIATE_KERNELS_CUDA_ENGINE_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_ENGINE_LAUNCHER_H_

#include <cstdint>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/engine_work.h"
#include "kernels/job/xorwow_pool.h"

namespace variate::cuda {

// What all launches on a device share. Its tables are uploaded at their first use, so ask for them
// when a job is prepared. Thread-safe.
class Engines {
 public:
  explicit Engines(Device& device) : device_(device) {}

  absl::StatusOr<const uint32_t*> SobolTable();

  struct XorwowTables;
  absl::StatusOr<const XorwowTables*> XorwowJumps();

  XorwowPool& pool() { return pool_; }

 private:
  Device& device_;
  std::mutex mutex_;
  std::unique_ptr<Buffer> directions_;
  std::unique_ptr<Buffer> jumps_;
  XorwowPool pool_;
};

// For one launch thread.
class EngineLauncher {
 public:
  EngineLauncher(Device& device, Engines& engines, cudaStream_t stream, int multiprocessors)
      : device_(device), engines_(engines), stream_(stream), multiprocessors_(multiprocessors) {}

  // Returns when the values are in place. `work` has its sampler, range, values and dimensions.
  absl::Status Launch(const void* kernel, EngineWork work);

 private:
  absl::Status LaunchXorwow(const void* kernel, EngineWork& work);
  absl::Status LaunchSobol(const void* kernel, EngineWork& work);
  absl::Status Run(const void* kernel, EngineWork& work, uint64_t threads);

  Device& device_;
  Engines& engines_;
  cudaStream_t stream_;
  const int multiprocessors_;
  // Takes the states that a draw leaves.
  std::unique_ptr<Buffer> spare_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ENGINE_LAUNCHER_H_
