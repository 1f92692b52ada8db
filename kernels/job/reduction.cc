#include "kernels/job/reduction.h"

#include <algorithm>
#include <functional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/histogram.h"
#include "variate/reducers/evaluate.h"

namespace variate {
namespace {

const StatisticsSink& SinkOf(const Plan& plan) { return std::get<StatisticsSink>(plan.job().sink); }

template <typename T>
std::variant<double, absl::int128> NumberOf(Statistic statistic, const State& state,
                                            uint32_t ddof) {
  const uint64_t bits = Evaluate<T>(statistic, state, ddof);
  if (!IsExact<T>(statistic)) return BitCast<double>(bits);
  if (statistic == Statistic::kSum)
    return absl::MakeInt128(static_cast<int64_t>(state.integer_sum_high), bits);
  return Signed<T> ? absl::int128(static_cast<int64_t>(bits)) : absl::int128(bits);
}

}  // namespace

std::vector<Measure> MeasuresOf(const StatisticsSink& sink) {
  std::vector<Measure> measures;
  for (const Statistic statistic : sink.statistics) {
    if (!IsByRank(statistic)) {
      measures.push_back({statistic});
      continue;
    }
    for (const double probability : sink.probabilities)
      measures.push_back({statistic, probability});
  }
  return measures;
}

std::vector<Dtype> DtypesOfColumns(const Plan& plan) {
  std::vector<Dtype> dtypes;
  for (const Field& field : plan.fields())
    dtypes.insert(dtypes.end(), field.numbers(), field.dtype);
  return dtypes;
}

absl::Status CheckCount(const StatisticsSink& sink, uint64_t count) {
  if (count > kMaxReductionSamples) {
    return absl::InvalidArgumentError(
        absl::StrCat("count = ", count, " is not allowed: a reduction takes at most 2^62 samples"));
  }
  const auto extreme = [](Statistic s) {
    return (NeedsOf(s) & (kNeedExtremes | kNeedPlaces)) != 0;
  };
  if (count == 0 && std::ranges::any_of(sink.statistics, extreme)) {
    return absl::InvalidArgumentError(
        "count = 0, or an empty segment, is not allowed: min, max, argmin and argmax need a "
        "sample");
  }
  return absl::OkStatus();
}

absl::StatusOr<Reduction> Reduction::Create(const Plan& plan, uint64_t count) {
  ABSL_RETURN_IF_ERROR(CheckCount(SinkOf(plan), count));
  return Reduction(plan, count, plan.columns(), plan.columns() * SlotsOf(SinkOf(plan)));
}

std::optional<Reduction::Part> Reduction::NextPart(uint64_t max_count, uint64_t end) {
  end = std::min(end, count_);
  if (handed_out_ == end) return std::nullopt;
  max_count = std::clamp<uint64_t>(max_count, kTileSize, kMaxSliceSamples);
  const Part part = {handed_out_, SubtreeSize(handed_out_, end - handed_out_, max_count)};
  handed_out_ += part.count;
  return part;
}

void Reduction::Add(Part part, const Partial& partial) {
  Add(part, {}, partial.counts);
  for (size_t i = 0; i < trees_.size(); ++i) trees_[i].Add(part.start, {partial.summaries[i]});
}

void Reduction::Add(Part part, std::span<const State> states, std::span<const uint64_t> counts) {
  completed_ += part.count;
  std::ranges::transform(counts, counts_, counts_.begin(), std::plus());
  for (size_t i = 0; i < states.size(); ++i) trees_[i].Add(part.start, states[i]);
}

std::vector<State> Reduction::States() const {
  std::vector<State> states(trees_.size());
  std::ranges::transform(trees_, states.begin(), &Tree<State>::Root);
  return states;
}

std::vector<ReductionResult> Reduction::Finish(bool with_histograms) const {
  const StatisticsSink& sink = SinkOf(*plan_);
  const std::vector<Measure> measures = MeasuresOf(sink);
  const std::vector<Dtype> dtypes = DtypesOfColumns(*plan_);
  const size_t slots = with_histograms ? SlotsOf(sink) : 0;
  std::vector<ReductionResult> results(dtypes.size());
  for (size_t column = 0; column < results.size(); ++column) {
    const State state = trees_[column].Root();
    for (const Measure& measure : measures) {
      results[column].statistics.push_back(VisitDtype(dtypes[column], [&]<typename T>(T) {
        return NumberOf<T>(measure.statistic, state, sink.ddof);
      }));
    }
    if (slots == 0) continue;
    const auto counts = std::span(counts_).subspan(column * slots, slots);
    results[column].histogram = {.edges = Edges(sink),
                                 .counts = {counts.begin() + 1, counts.end() - 2},
                                 .below = counts.front(),
                                 .above = counts[slots - 2],
                                 .nan = counts.back()};
  }
  return results;
}

}  // namespace variate
