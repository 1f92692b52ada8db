#include "kernels/job/sinks.h"

#include <algorithm>
#include <format>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/histogram.h"

namespace variate {
namespace {

constexpr size_t kMaxProbabilities = 64;
constexpr size_t kMaxCovariedColumns = 128;

uint32_t NeedsOf(const StatisticsSink& sink) {
  uint32_t needs = 0;
  for (const Statistic statistic : sink.statistics) needs |= NeedsOf(statistic);
  return needs;
}

absl::Status CheckStatistics(const StatisticsSink& sink, size_t columns) {
  if (sink.statistics.empty() && !sink.bins && !sink.edges && !sink.covariance) {
    return absl::InvalidArgumentError(
        "a reduction needs at least one statistic, a histogram or the covariance");
  }
  for (const Statistic statistic : sink.statistics) {
    if (static_cast<uint32_t>(statistic) - 1 < kStatisticsEnd - 1) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("statistic ", statistic, " is unknown: it must be 1 to ", kStatisticsEnd - 1));
  }
  const size_t given = sink.probabilities.size();
  if (std::ranges::any_of(sink.statistics, IsByRank) ? given - 1 >= kMaxProbabilities : given > 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the number of probabilities = ", given,
                     " is not allowed: quantiles and tail means take 1 to ", kMaxProbabilities,
                     ", and other statistics none"));
  }
  for (const double probability : sink.probabilities) {
    if (probability >= 0 && probability <= 1) continue;
    return absl::InvalidArgumentError(
        std::format("probability = {} is not allowed: it must be from 0 to 1", probability));
  }
  if (sink.covariance && columns > kMaxCovariedColumns) {
    return absl::InvalidArgumentError(absl::StrCat("the covariance of ", columns,
                                                   " numbers is not allowed: the most is ",
                                                   kMaxCovariedColumns));
  }
  return absl::OkStatus();
}

}  // namespace

bool CanFuse(const StatisticsSink& sink) {
  return (NeedsOf(sink) & ~kSummaryNeeds) == 0 && !sink.edges && !sink.covariance;
}

absl::StatusOr<std::vector<SinkRecipe>> PrepareSinks(const StatisticsSink& sink,
                                                     std::span<const Field> fields) {
  size_t columns = 0;
  for (const Field& field : fields) columns += field.numbers();
  ABSL_RETURN_IF_ERROR(CheckStatistics(sink, columns));
  if (!sink.sweeps && !CanFuse(sink))
    return absl::UnimplementedError("these statistics need sweeps");
  std::vector<SinkRecipe> recipes(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    recipes[i].reduces = true;
    recipes[i].wanted = {.sums = (NeedsOf(sink) & kNeedSum) != 0,
                         .extremes = (NeedsOf(sink) & kNeedExtremes) != 0};
    ABSL_RETURN_IF_ERROR(PrepareHistogram(sink, fields[i].dtype, recipes[i]));
    if (columns * SlotsOf(sink) > kMaxHistogramSlots) {
      return absl::InvalidArgumentError(
          absl::StrCat("histogram: count = ", SlotsOf(sink) - 3,
                       " is not allowed for so many outputs: their bins, and 3 more for each, must "
                       "add up to at most ",
                       kMaxHistogramSlots));
    }
  }
  return recipes;
}

}  // namespace variate
