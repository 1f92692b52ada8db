// A job of sweeps, with its kernels on the GPU.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_
#define VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/block_shape.h"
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

// How a kernel that adds or selects deals pieces to threads.
struct Crew {
  uint32_t threads = kWarpThreads;
  // The pieces that it takes side by side. Of short ragged ones it may take more.
  uint32_t across = 1;
  // It reads so many times that before it adds up any, to keep enough loads in flight.
  uint32_t rounds = 1;
};
Crew CrewOf(const SweepPlan& plan, size_t field, SweepKernel kernel);

// What the steps over one field need on the device.
struct FieldKernels {
  const void* operator[](SweepKernel kernel) const { return kernels[kernel].function; }

  std::array<ProgramKernel, kSweepKernels> kernels;
  // Null without a histogram.
  std::unique_ptr<Buffer> thresholds;
};

class CudaSweepPlan final : public SweepPlan {
 public:
  static absl::StatusOr<std::shared_ptr<const Plan>> Make(const Job& job, int multiprocessors,
                                                          Device& device, KernelCache& cache,
                                                          Effort effort);
  explicit CudaSweepPlan(Checked checked) : SweepPlan(std::move(checked)) {}

  const FieldKernels& kernels(size_t field) const { return of_fields_[field]; }

 private:
  std::vector<FieldKernels> of_fields_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_CUDA_SWEEP_PLAN_H_
