#include "kernels/cuda/sampler_kernels.h"

#include <boost/core/demangle.hpp>
#include <format>

#include "kernels/cuda/program/program_work.h"

namespace variate::cuda {

std::string SourceOf(const SamplerRecipe& recipe, bool reduces) {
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
                std::format("RunSampler<Sampler, {}>", sinks));
}

absl::StatusOr<ProgramKernel> KernelFor(const SamplerRecipe& recipe, bool reduces,
                                        KernelCache& cache, Effort effort) {
  const bool philox = recipe.feed.engine == Engine::kPhilox;
  for (const auto& [sampler, kernel] : CommonSamplers()) {
    if (philox && *sampler == *recipe.type) return ProgramKernel{nullptr, kernel};
  }
  return cache.Get(SourceOf(recipe, reduces), effort);
}

}  // namespace variate::cuda
