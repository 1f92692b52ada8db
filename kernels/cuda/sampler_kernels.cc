#include "kernels/cuda/sampler_kernels.h"

#include <boost/core/demangle.hpp>
#include <format>

#include "absl/status/status_macros.h"
#include "kernels/cuda/program/program_work.h"

namespace variate::cuda {

std::string SourceOf(const SamplerRecipe& recipe, bool reduces, bool lone) {
  return std::format(R"(#include "kernels/cuda/sampler_kernel.cuh"
#include "{}"
namespace variate::cuda {{
extern "C" __global__ __launch_bounds__(kBlockThreads, kResidentBlocks) void {}(
    const __grid_constant__ Work work) {{
  RunSampler<{}, {}, Sinks::{}>(work);
}}
}}
)",
                     recipe.header, kProgramKernel, boost::core::demangle(recipe.type->name()),
                     lone, reduces ? "kStatistics" : "kValues");
}

absl::StatusOr<SamplerKernel> KernelFor(const SamplerRecipe& recipe, bool reduces,
                                        KernelCache& cache, Effort effort) {
  for (const auto& [sampler, kernel] : CommonSamplers()) {
    if (*sampler == *recipe.type) return SamplerKernel{kernel};
  }
  SamplerKernel found;
  for (const bool lone : {false, true}) {
    if (lone && (reduces || !GainsAlone(recipe.cost))) break;
    ABSL_ASSIGN_OR_RETURN(found.compiled.emplace_back(),
                          cache.Get(SourceOf(recipe, reduces, lone), effort));
  }
  found.kernel = {found.compiled.front().function, found.compiled.back().function};
  return found;
}

}  // namespace variate::cuda
