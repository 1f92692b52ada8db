// A job whose tables and kernel are on the GPU.
#ifndef VARIATE_KERNELS_CUDA_CUDA_PLAN_H_
#define VARIATE_KERNELS_CUDA_CUDA_PLAN_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/engine_launcher.h"
#include "kernels/cuda/program/kernel_cache.h"
#include "kernels/cuda/sampler_kernels.h"
#include "kernels/cuda/vectors/vector_launcher.h"
#include "kernels/cuda/work.h"
#include "kernels/job/backend.h"
#include "kernels/job/program_recipe.h"

namespace variate::cuda {

class CudaPlan final : public Plan {
 public:
  struct Program {
    ProgramRecipe recipe;
    ProgramKernel kernel;
  };

  static absl::StatusOr<std::shared_ptr<const CudaPlan>> Make(const Job& job, int multiprocessors,
                                                              Device& device, KernelCache& kernels,
                                                              Engines& engines, Effort effort);

  // A plan that `has_progress` has one of these two, and nothing after `field_plans` applies.
  const Program* program() const { return program_.get(); }
  const VectorPlan* vectors() const { return vectors_.get(); }
  // For a reduction: for each field, the plan that reduces one of its columns.
  const std::vector<std::shared_ptr<const CudaPlan>>& field_plans() const { return field_plans_; }

  const void* kernel() const { return kernel_.function; }
  const PlanRecord& record() const { return record_; }

  bool reads_array() const { return std::holds_alternative<ArraySource>(job().source); }
  // Whether an `EngineLauncher` takes its slices.
  bool uses_other_engine() const { return feed_.engine != Engine::kPhilox; }
  EngineWork EngineWorkFor(const Slice& slice) const;
  // Whether a `Launcher` does.
  bool batches() const {
    return !has_progress() && !uses_other_engine() && (record_.reduces || !reads_array());
  }
  // Where a slice of an array starts. An array without a buffer lies at the slice's `values`.
  const std::byte* FirstElement(const Slice& slice) const;

 private:
  using Plan::Plan;

  ProgramKernel kernel_;
  Feed feed_;
  PlanRecord record_ = {};
  std::unique_ptr<Buffer> tables_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<VectorPlan> vectors_;
  std::vector<std::shared_ptr<const CudaPlan>> field_plans_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_CUDA_PLAN_H_
