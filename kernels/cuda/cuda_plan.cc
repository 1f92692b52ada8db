#include "kernels/cuda/cuda_plan.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/cuda/per_sample_source.h"
#include "kernels/job/recipe.h"

namespace variate::cuda {
namespace {

// Rough times, to size slices by.
constexpr double kNanosecondsPerCostOnOneMultiprocessor = 0.2;
constexpr double kStepsPerCost = 45;
constexpr int kSharedHistogramCost = 1;
constexpr int kGlobalHistogramCost = 24;
// However long a program's runs take, a slice of half a millisecond has enough of them to fill the
// device.
constexpr double kMostProgramCost = 600;

double NanosecondsPerSample(const Recipe& recipe, int multiprocessors) {
  const SinkRecipe& sink = recipe.sinks.front();
  const auto* sampler = std::get_if<SamplerRecipe>(&recipe.source);
  double cost = sampler ? sampler->cost * sampler->feed.dimensions.value_or(1) : 1;
  if (sink.binning.slots > 0) {
    cost += sink.binning.slots <= kSharedSlots ? kSharedHistogramCost : kGlobalHistogramCost;
  }
  size_t bytes = 0;
  for (const Field& field : recipe.fields) bytes += field.bytes();
  if (const auto* vectors = std::get_if<VectorRecipe>(&recipe.source)) {
    return kNanosecondsPerCostOnOneMultiprocessor * vectors->cost / multiprocessors;
  }
  if (const auto* program = std::get_if<ProgramRecipe>(&recipe.source)) {
    cost = program->program->expected_steps / kStepsPerCost + cost * bytes / 4;
    return kNanosecondsPerCostOnOneMultiprocessor * std::min(cost, kMostProgramCost) /
           multiprocessors;
  }
  return std::max(kNanosecondsPerCostOnOneMultiprocessor * cost / multiprocessors,
                  kNanosecondsPerByteToHost * static_cast<double>(sink.reduces ? 0 : bytes));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const CudaPlan>> CudaPlan::Make(const Job& job, int multiprocessors,
                                                               Device& device, KernelCache& kernels,
                                                               Engines& engines, Effort effort) {
  ABSL_ASSIGN_OR_RETURN(const Recipe recipe, MakeRecipe(job));
  Facts facts = recipe.FactsFor(job);
  facts.nanoseconds_per_sample = NanosecondsPerSample(recipe, multiprocessors);
  auto plan = std::make_shared<CudaPlan>(std::move(facts));
  const SinkRecipe& sink = recipe.sinks.front();

  if (const auto* program = std::get_if<ProgramRecipe>(&recipe.source)) {
    const std::string& only_draw = std::get<ProgramSource>(job.source).only_draw;
    ABSL_ASSIGN_OR_RETURN(
        ProgramKernel kernel,
        only_draw.empty()
            ? kernels.GetForProgram(program->program, program->bindings.inverts, effort)
            : kernels.Get(PerSampleSource(*program->program, only_draw), effort));
    plan->program_ = std::make_unique<Program>(*program, std::move(kernel));
    if (const uint32_t*& directions = plan->program_->recipe.bindings.sobol_directions;
        directions) {
      ABSL_ASSIGN_OR_RETURN(directions, engines.SobolTable());
    }
  } else if (const auto* vectors = std::get_if<VectorRecipe>(&recipe.source)) {
    ABSL_ASSIGN_OR_RETURN(plan->vectors_, VectorPlan::Make(*vectors, device));
  }
  const auto* sampler = std::get_if<SamplerRecipe>(&recipe.source);
  if (sampler != nullptr) plan->feed_ = sampler->feed;
  if (sink.reduces && (plan->has_progress() || plan->uses_other_engine())) {
    for (const Field& field : recipe.fields) {
      const ArraySource column = {{nullptr, field.dtype, {}}};
      ABSL_ASSIGN_OR_RETURN(
          plan->field_plans_.emplace_back(),
          Make({column, job.sink}, multiprocessors, device, kernels, engines, effort));
    }
  }
  if (plan->has_progress()) return plan;

  plan->kernel_ = {nullptr, ArrayKernel(plan->dtype())};
  plan->record_ = {.sampler = {},
                   .cells = nullptr,
                   .thresholds = nullptr,
                   .binning = sink.binning,
                   .wanted = sink.wanted,
                   .reduces = sink.reduces};
  // The thresholds go first, since they need the wider alignment.
  std::vector<std::byte> tables = sink.thresholds;
  if (sampler != nullptr) {
    ABSL_ASSIGN_OR_RETURN(plan->kernel_, KernelFor(*sampler, sink.reduces, kernels, effort));
    plan->record_.sampler = sampler->sampler;
    if (plan->uses_other_engine()) {
      ABSL_RETURN_IF_ERROR(IsSobol(sampler->feed.engine) ? engines.SobolTable().status()
                                                         : engines.XorwowJumps().status());
    }
    const auto cells = std::as_bytes(std::span(sampler->cells));
    tables.insert(tables.end(), cells.begin(), cells.end());
  }
  if (tables.empty()) return plan;
  ABSL_ASSIGN_OR_RETURN(plan->tables_, device.Upload(tables));
  const std::byte* start = plan->tables_->bytes().data();
  plan->record_.thresholds = start;
  plan->record_.cells = reinterpret_cast<const uint32_t*>(start + sink.thresholds.size());
  return plan;
}

EngineWork CudaPlan::EngineWorkFor(const Slice& slice) const {
  return {.sampler = record_.sampler,
          .cells = record_.cells,
          .address = slice.address,
          .count = static_cast<uint32_t>(slice.count),
          .values = slice.values,
          .dimensions = feed_.dimensions.value_or(1),
          .value_bytes = static_cast<uint32_t>(SizeOf(dtype()))};
}

const std::byte* CudaPlan::FirstElement(const Slice& slice) const {
  const Buffer* buffer = std::get<ArraySource>(job().source).array.buffer.get();
  return (buffer ? buffer->bytes().data() : slice.values) + slice.address.offset * sample_bytes();
}

}  // namespace variate::cuda
