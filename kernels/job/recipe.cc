#include "kernels/job/recipe.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/feed.h"
#include "kernels/job/registry.h"
#include "kernels/job/sinks.h"

namespace variate {
namespace {

// Between a launch on a GPU and skipping ahead on a CPU.
constexpr double kNanosecondsToStartAnEngine = 50'000;

absl::StatusOr<Recipe> RecipeOf(const DistributionSource& source) {
  ABSL_RETURN_IF_ERROR(CheckDimensions(source.feed));
  ABSL_ASSIGN_OR_RETURN(DistributionRecipe prepared, PrepareDistribution(source));
  if (const auto* vectors = std::get_if<VectorRecipe>(&prepared)) {
    return Recipe{*vectors, {vectors->field}, {}};
  }
  auto& sampler = std::get<SamplerRecipe>(prepared);
  sampler.feed = source.feed;
  Field field = {"", sampler.dtype};
  if (source.feed.dimensions) field.shape = {*source.feed.dimensions};
  return Recipe{std::move(sampler), {field}, {}};
}

absl::StatusOr<Recipe> RecipeOf(const ProgramSource& source) {
  ABSL_ASSIGN_OR_RETURN(const ProgramRecipe program, BindProgram(source));
  return Recipe{program, program.fields, {}};
}

absl::StatusOr<Recipe> RecipeOf(const ArraySource& source) {
  return Recipe{source, {{"", source.array.dtype}}, {}};
}

}  // namespace

Plan::Facts Recipe::FactsFor(const Job& job) const {
  Plan::Facts facts = {.job = job, .fields = fields};
  if (const auto* sampler = std::get_if<SamplerRecipe>(&source)) {
    facts.table_bytes = sampler->cells.size() * sizeof(uint32_t);
    if (sampler->feed.engine != Engine::kPhilox)
      facts.nanoseconds_per_slice = kNanosecondsToStartAnEngine;
  } else if (const auto* program = std::get_if<ProgramRecipe>(&source)) {
    facts.counts_steps = program->CountsSteps();
    facts.has_progress = true;
  } else if (const auto* vectors = std::get_if<VectorRecipe>(&source)) {
    facts.table_bytes = vectors->table->size();
    facts.has_progress = true;
  }
  if (auto* distribution = std::get_if<DistributionSource>(&facts.job.source)) {
    distribution->lists.clear();
  }
  for (const SinkRecipe& sink : sinks) facts.table_bytes += sink.thresholds.size();
  return facts;
}

absl::StatusOr<Recipe> MakeRecipe(const Job& job) {
  ABSL_ASSIGN_OR_RETURN(Recipe recipe,
                        std::visit([](const auto& each) { return RecipeOf(each); }, job.source));
  recipe.sinks.resize(recipe.fields.size());
  const auto* request = std::get_if<StatisticsSink>(&job.sink);
  if (request == nullptr) return recipe;
  const auto* sampler = std::get_if<SamplerRecipe>(&recipe.source);
  if (sampler != nullptr && sampler->feed.dimensions) {
    return absl::UnimplementedError("points are reduced by sweeps");
  }
  if (std::holds_alternative<VectorRecipe>(recipe.source) &&
      recipe.fields[0].numbers() > kMaxReducedVector) {
    return absl::UnimplementedError(absl::StrCat("only vectors of at most ", kMaxReducedVector,
                                                 " numbers are reduced without sweeps"));
  }
  ABSL_ASSIGN_OR_RETURN(recipe.sinks, PrepareSinks(*request, recipe.fields));
  return recipe;
}

}  // namespace variate
