#include "kernels/cuda/sampler_kernels.h"

#include <boost/core/demangle.hpp>
#include <format>

#include "absl/status/status_macros.h"
#include "kernels/cuda/program/program_work.h"

namespace variate::cuda {

std::string SourceOf(const SamplerRecipe& recipe, bool reduces, bool lone) {
  const std::string sampler = boost::core::demangle(recipe.type->name());
  const Engine engine = recipe.feed.engine;
  const auto source = [&](std::string_view header, std::string_view resident_blocks,
                          std::string_view work, std::string_view run) {
    return std::format(R"(#include "kernels/cuda/{}.cuh"
#include "{}"
namespace variate::cuda {{
using Sampler = {};
constexpr int kBlocks = {};
extern "C" __global__ __launch_bounds__(kBlockThreads, kBlocks) void {}(
    const __grid_constant__ {} work) {{
  {}(work);
}}
}}
)",
                       header, recipe.header, sampler, resident_blocks, kProgramKernel, work, run);
  };
  if (engine != Engine::kPhilox) {
    return IsSobol(engine) ? source("engine_kernels", "5", "EngineWork", "RunSobol<Sampler>")
                           : source("engine_kernels", "1", "EngineWork", "RunXorwow<Sampler>");
  }
  const std::string_view sinks = reduces ? "Sinks::kStatistics" : "Sinks::kValues";
  return source("sampler_kernel", std::format("kResidentBlocksOf<Sampler, {}>", sinks), "Work",
                std::format("RunSampler<Sampler, {}, {}>", lone, sinks));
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
