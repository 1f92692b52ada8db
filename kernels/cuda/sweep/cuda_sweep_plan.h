// A job of sweeps, with its kernels on the GPU.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_
#define VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/program/kernel_cache.h"
#include "kernels/reduce/sweep_plan.h"

namespace variate::cuda {

// NVRTC compiles each for its statistics, its type, its shape of segments and its transform.
enum SweepKernel {
  kAddTiles,
  kMergeTiles,
  kAddTailTiles,
  kMergeTailTiles,
  kAddCrossTiles,
  kMergeCrossTiles,
  kSelectQuantiles,
  kCountBins,
  kCountWindows,
  kSweepKernels,
};

// Empty if the job has no use for the kernel.
std::string SweepSource(const SweepPlan& plan, size_t field, SweepKernel kernel);

class CudaSweepPlan final : public SweepPlan {
 public:
  static absl::StatusOr<std::shared_ptr<const Plan>> Make(const Job& job, int multiprocessors,
                                                          Device& device, KernelCache& cache,
                                                          Effort effort);
  explicit CudaSweepPlan(Checked checked) : SweepPlan(std::move(checked)) {}

  const void* Kernel(size_t field, SweepKernel kernel) const {
    return of_fields_[field].kernels[kernel].function;
  }
  const void* Thresholds(size_t field) const {
    const std::unique_ptr<Buffer>& buffer = of_fields_[field].thresholds;
    return buffer ? buffer->bytes().data() : nullptr;
  }

 private:
  struct OfField {
    std::array<ProgramKernel, kSweepKernels> kernels;
    std::unique_ptr<Buffer> thresholds;
  };

  std::vector<OfField> of_fields_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_
