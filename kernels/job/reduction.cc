#include "kernels/job/reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "absl/strings/str_cat.h"
#include "kernels/job/histogram.h"
#include "variate/reducers/extremes.h"

namespace variate {
namespace {

using Number = std::variant<double, absl::int128>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

const StatisticsSink& SinkOf(const Plan& plan) { return std::get<StatisticsSink>(plan.job().sink); }

template <typename T>
Number Evaluate(Statistic statistic, const Summary& summary) {
  constexpr bool kReal = std::is_floating_point_v<T>;
  const auto canonical = [](double x) { return std::isnan(x) ? kNan : x; };
  const auto count = static_cast<double>(summary.count);
  const absl::int128 integer_sum =
      absl::MakeInt128(static_cast<int64_t>(summary.integer_sum_high), summary.integer_sum_low);
  if (statistic == Statistic::kSum) return kReal ? Number(canonical(summary.sum)) : integer_sum;
  if (statistic == Statistic::kVariance) return canonical(summary.squares / count);
  if (statistic == Statistic::kStandardError) {
    return summary.count < 2 ? kNan : canonical(std::sqrt(summary.squares / (count - 1) / count));
  }
  if (statistic == Statistic::kMean) {
    return canonical((kReal ? summary.sum : static_cast<double>(integer_sum)) / count);
  }
  const T min = FromOrderKey<T>(static_cast<UintOf<T>>(summary.min_key));
  const T max = FromOrderKey<T>(static_cast<UintOf<T>>(summary.max_key));
  const T extreme = statistic == Statistic::kMin ? min : max;
  if constexpr (kReal) {
    return std::isnan(min) || std::isnan(max) ? kNan : extreme;
  } else {
    return absl::int128(extreme);
  }
}

}  // namespace

absl::StatusOr<Reduction> Reduction::Create(const Plan& plan, uint64_t count) {
  if (count > kMaxReductionSamples) {
    return absl::InvalidArgumentError(
        absl::StrCat("count = ", count, " is not allowed: a reduction takes at most 2^62 samples"));
  }
  const StatisticsSink& sink = SinkOf(plan);
  const auto extreme = [](Statistic s) { return s == Statistic::kMin || s == Statistic::kMax; };
  if (count == 0 && std::ranges::any_of(sink.statistics, extreme)) {
    return absl::InvalidArgumentError("count = 0 is not allowed: min and max need a sample");
  }
  Reduction reduction(plan, count);
  if (sink.bins) reduction.counts_.resize(plan.columns() * (sink.bins->count + 3));
  return reduction;
}

std::optional<Reduction::Part> Reduction::NextPart(uint64_t max_count) {
  if (handed_out_ == count_) return std::nullopt;
  max_count = std::clamp<uint64_t>(max_count, kTileSize, kMaxSliceSamples);
  const Part part = {handed_out_, SubtreeSize(handed_out_, count_ - handed_out_, max_count)};
  handed_out_ += part.count;
  return part;
}

void Reduction::Add(Part part, const Partial& partial) {
  completed_ += part.count;
  std::ranges::transform(partial.counts, counts_, counts_.begin(), std::plus());
  for (size_t i = 0; i < trees_.size(); ++i) trees_[i].Add(part.start, partial.summaries[i]);
}

std::vector<ReductionResult> Reduction::Finish() const {
  std::vector<ReductionResult> results;
  for (const Field& field : plan_->fields()) {
    for (size_t i = 0; i < field.numbers(); ++i) {
      results.push_back(FinishColumn(results.size(), field.dtype));
    }
  }
  return results;
}

ReductionResult Reduction::FinishColumn(size_t column, Dtype dtype) const {
  const StatisticsSink& sink = SinkOf(*plan_);
  const Summary summary = trees_[column].Root();
  ReductionResult result;
  for (const Statistic statistic : sink.statistics) {
    result.statistics.push_back(
        VisitDtype(dtype, [&]<typename T>(T) { return Evaluate<T>(statistic, summary); }));
  }
  if (sink.bins) {
    const size_t slots = counts_.size() / trees_.size();
    const auto counts = std::span(counts_).subspan(column * slots, slots);
    result.histogram = {.edges = Edges(*sink.bins),
                        .counts = {counts.begin() + 1, counts.end() - 2},
                        .below = counts.front(),
                        .above = counts[slots - 2],
                        .nan = counts.back()};
  }
  return result;
}

}  // namespace variate
