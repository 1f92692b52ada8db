#include "kernels/job/recipe.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/job/histogram.h"
#include "kernels/job/registry.h"

namespace variate {
namespace {

absl::Status PrepareStatistics(const StatisticsSink& request, Dtype dtype, SinkRecipe& sink) {
  if (request.statistics.empty() && !request.bins) {
    return absl::InvalidArgumentError("a reduction needs at least one statistic or a histogram");
  }
  sink.reduces = true;
  for (const Statistic statistic : request.statistics) {
    switch (statistic) {
      case Statistic::kSum:
      case Statistic::kMean:
      case Statistic::kVariance:
        sink.wanted.sums = true;
        continue;
      case Statistic::kMin:
      case Statistic::kMax:
        sink.wanted.extremes = true;
        continue;
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "statistic ", statistic, " is unknown: it must be sum, mean, variance, min or max"));
  }
  return request.bins ? PrepareHistogram(*request.bins, dtype, sink) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Recipe> MakeRecipe(const Job& job) {
  absl::StatusOr<SourceRecipe> source = PrepareDistribution(job.source);
  if (!source.ok()) return source.status();
  Recipe recipe = {.source = *std::move(source), .sink = {}};
  if (const auto* request = std::get_if<StatisticsSink>(&job.sink)) {
    absl::Status status = PrepareStatistics(*request, recipe.source.dtype, recipe.sink);
    if (!status.ok()) return status;
  }
  return recipe;
}

}  // namespace variate
