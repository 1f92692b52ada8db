// Finds a sampler's kernel among the common ones, or has it compiled.
#ifndef VARIATE_KERNELS_CUDA_SAMPLER_KERNELS_H_
#define VARIATE_KERNELS_CUDA_SAMPLER_KERNELS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/program/kernel_cache.h"
#include "kernels/job/recipe.h"

namespace variate::cuda {

// On engines other than Philox the kernel takes an `EngineWork`, and cannot reduce.
absl::StatusOr<ProgramKernel> KernelFor(const SamplerRecipe& recipe, bool reduces,
                                        KernelCache& cache, Effort effort);

// What NVRTC compiles for it.
std::string SourceOf(const SamplerRecipe& recipe, bool reduces);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SAMPLER_KERNELS_H_
