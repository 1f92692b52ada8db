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

inline constexpr double kNanosecondsPerByteToHost = 0.02;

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

  // A lack of memory is RESOURCE_EXHAUSTED, and a refused call or a kernel that cannot be loaded is
  // INTERNAL. Any other error may have spoilt the context, so it is UNAVAILABLE, as is every
  // outcome after it. `action` continues "could not ...".
  absl::Status Check(cudaError_t error, std::string_view action);

  absl::StatusOr<Stream> NewStream();

  // How many times faster its float32 arithmetic is than its float64: 2, 32 or 64.
  absl::StatusOr<int> FloatsPerDouble();

  // The rest require `Start`.
  absl::Status Start();

  // For device memory, neither these nor freeing wait for running kernels.
  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory);
  absl::StatusOr<std::unique_ptr<Buffer>> Upload(std::span<const std::byte> bytes);
  absl::Status Copy(std::span<const std::byte> from, std::byte* to);

 private:
  const int number_;
  std::atomic<cudaError_t> failure_ = cudaSuccess;
  // It carries no kernels.
  Stream transfers_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_DEVICE_H_
