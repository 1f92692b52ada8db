// One GPU: its errors, streams and memory.
#ifndef VARIATE_KERNELS_CUDA_DEVICE_H_
#define VARIATE_KERNELS_CUDA_DEVICE_H_

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/job/backend.h"

namespace variate::cuda {

struct DestroyStream {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};
using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, DestroyStream>;

// Thread-safe. It must outlive all that it returns.
class Device {
 public:
  explicit Device(int number) : number_(number) {}

  // Directs the calling thread's CUDA calls to this device, unless it has failed.
  absl::Status Enter();

  // A lack of memory is RESOURCE_EXHAUSTED. Any other error may have spoilt the context, so it is
  // UNAVAILABLE, as is every outcome after it. `action` continues "could not ...".
  absl::Status Check(cudaError_t error, std::string_view action);

  absl::StatusOr<Stream> NewStream();

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory);

  // A copy in device memory. Neither making nor freeing it waits for running kernels. `stream`
  // carries no kernels, and must outlive the copy.
  absl::StatusOr<std::unique_ptr<Buffer>> Upload(std::span<const std::byte> bytes,
                                                 cudaStream_t stream);

 private:
  const int number_;
  std::atomic<cudaError_t> failure_ = cudaSuccess;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_DEVICE_H_
