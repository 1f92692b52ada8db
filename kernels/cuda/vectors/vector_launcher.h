// Runs slices of vector samplers on a stream, a pass at a time.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_VECTOR_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_VECTORS_VECTOR_LAUNCHER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/job/backend.h"
#include "kernels/vectors/vector_recipe.h"

namespace variate::cuda {

// A vector sampler whose table is where its samples are made.
struct VectorPlan {
  static absl::StatusOr<std::unique_ptr<VectorPlan>> Make(const VectorRecipe& recipe,
                                                          Device& device);

  // Over `table`, or for the host over the recipe's own.
  VectorRecipe recipe;
  // Long subsets have no kernel: the host finds their items.
  bool on_host = false;
  std::unique_ptr<Buffer> table = nullptr;
};

// Not thread-safe.
class VectorLauncher {
 public:
  VectorLauncher(Device& device, cudaStream_t stream, uint32_t multiprocessors)
      : device_(device), stream_(stream), multiprocessors_(multiprocessors) {}

  // Works on the samples after `Progress::done`, for about kProgramTime at most, and returns how
  // many are whole. For a reduction they are then in `scratch`, as columns of `capacity` numbers.
  absl::StatusOr<uint64_t> Pass(const VectorPlan& plan, const Slice& slice,
                                std::span<std::byte> scratch, uint64_t capacity);

 private:
  Device& device_;
  cudaStream_t stream_;
  uint32_t multiprocessors_;
  // Samples on their way to the host or to columns.
  std::unique_ptr<Buffer> rows_;
  std::unique_ptr<Buffer> through_;
  uint32_t dealt_ = 0;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_VECTOR_LAUNCHER_H_
