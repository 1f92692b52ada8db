#include "kernels/cuda/sampler_kernels.h"

#include <boost/core/demangle.hpp>
#include <format>

#include "absl/status/status_macros.h"
#include "kernels/cuda/program/program_work.h"

namespace variate::cuda {

std::string SourceOf(const SamplerRecipe& recipe, bool reduces, bool lone) {
  const std::string sampler = boost::core::demangle(recipe.type->name());
  const Engine engine = recipe.feed.engine;
  const bool philox = engine == Engine::kPhilox;
  return std::format(
      R"(#include "kernels/cuda/{}.cuh"
#include "{}"
namespace variate::cuda {{
extern "C" __global__ __launch_bounds__(kBlockThreads, {}) void {}(
    const __grid_constant__ {} work) {{
  {}(work);
}}
}}
)",
      philox ? "sampler_kernel" : "engine_kernels", recipe.header, philox ? "kResidentBlocks" : "1",
      kProgramKernel, philox ? "Work" : "EngineWork",
      philox ? std::format("RunSampler<{}, {}, Sinks::{}>", sampler, lone,
                           reduces ? "kStatistics" : "kValues")
             : std::format("Run{}<{}>", IsSobol(engine) ? "Sobol" : "Xorwow", sampler));
}

absl::StatusOr<SamplerKernel> KernelFor(const SamplerRecipe& recipe, bool reduces,
                                        KernelCache& cache, Effort effort) {
  const bool philox = recipe.feed.engine == Engine::kPhilox;
  for (const auto& [sampler, kernel] : CommonSamplers()) {
    if (philox && *sampler == *recipe.type) return SamplerKernel{kernel};
  }
  SamplerKernel found;
  for (const bool lone : {false, true}) {
    if (lone && (reduces || !philox || !GainsAlone(recipe.cost))) break;
    ABSL_ASSIGN_OR_RETURN(found.compiled.emplace_back(),
                          cache.Get(SourceOf(recipe, reduces, lone), effort));
  }
  found.kernel = {found.compiled.front().function, found.compiled.back().function};
  return found;
}

}  // namespace variate::cuda
