// A reduction of a whole range: its results, its estimates and its partial states.
#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/field_name.h"
#include "kernels/job/histogram.h"
#include "kernels/reduce/range_reduction.h"
#include "server/errors.h"
#include "server/rpc/reduce_work.h"

namespace variate::server {
namespace {

constexpr size_t kMaxEstimatedColumns = 64;
// A partial state must fit one response.
constexpr size_t kMaxStateBytes = size_t{7} << 19;

// Such as "path[3]". Empty for a distribution's one number.
std::string NameOfColumn(const Plan& plan, size_t column) {
  auto field = plan.fields().begin();
  for (; column >= field->numbers(); ++field) column -= field->numbers();
  return NameOfNumber(*field, column);
}

void WriteHistogram(const HistogramResult& found, v1::Histogram& histogram) {
  histogram.mutable_edges()->Assign(found.edges.begin(), found.edges.end());
  histogram.mutable_counts()->Assign(found.counts.begin(), found.counts.end());
  histogram.set_below(found.below);
  histogram.set_above(found.above);
  histogram.set_nan(found.nan);
}

// The one place where states from several servers merge.
absl::StatusOr<Reduction> Merge(const Plan& plan, const v1::ReduceRequest& request) {
  ABSL_ASSIGN_OR_RETURN(Reduction merged, Reduction::Create(plan, request.count()));
  std::vector<State> states(plan.columns());
  for (int i = 0; i < request.parts_size(); ++i) {
    const v1::PartialState& part = request.parts(i);
    const std::string name = absl::StrCat("parts[", i, "]");
    const uint64_t start = merged.completed();
    const uint64_t left = request.count() - start;
    if (part.count() == 0 || part.count() > left ||
        start % std::max<uint64_t>(std::bit_ceil(part.count()), kTileSize) != 0 ||
        (part.count() < left && (!std::has_single_bit(part.count()) || part.count() < kTileSize))) {
      return NotAllowed(name + ".count", absl::StrCat(part.count()),
                        absl::StrCat("be the rest, ", left,
                                     ", or a power of two from 8192 up to that, and "
                                     "have a power of two at or above it that divides its start, ",
                                     start));
    }
    const bool fits = part.summaries().size() == states.size() * sizeof(State) &&
                      std::cmp_equal(part.counts_size(), merged.counts().size());
    if (fits)
      std::memcpy(static_cast<void*>(states.data()), part.summaries().data(),
                  part.summaries().size());
    const auto covers = [&](const State& state) { return state.count == part.count(); };
    if (!fits || !(request.statistics().empty() || std::ranges::all_of(states, covers))) {
      return absl::InvalidArgumentError(
          name +
          " is not allowed: it must be the state of this same request on a part of the range");
    }
    merged.Add({start, part.count()}, states, {part.counts().data(), merged.counts().size()});
  }
  if (merged.done()) return merged;
  return NotAllowed("count", absl::StrCat(request.count()),
                    absl::StrCat("be the sum of the parts' counts, ", merged.completed()));
}

class Work final : public ReduceWork {
 public:
  Work(const v1::ReduceRequest& request, std::shared_ptr<const Plan> plan,
       RangeReduction::Options options)
      : plan_(std::move(plan)),
        measures_(MeasuresOf(std::get<StatisticsSink>(plan_->job().sink))),
        reduction_(*plan_, {.samples = request.count()}, options),
        partial_(request.partial()) {}

  void Adopt(Reduction merged) {
    reduction_.Adopt(std::move(merged));
    merged_ = true;
  }

  Passes Run(RangeStart start) override { return merged_ ? Passes::None() : reduction_.Run(start); }

  uint64_t completed() const override { return reduction_.completed(); }

  void WriteEstimates(v1::ReduceResponse& response) const override {
    if (plan_->columns() > kMaxEstimatedColumns) return;
    const std::vector<ReductionResult> estimates = reduction_.Estimates();
    for (size_t i = 0; i < estimates.size(); ++i)
      Write(i, estimates[i], /*whole=*/false, *response.add_estimates());
  }

  bool WriteResults(v1::ReduceResponse& response, bool /*at_end*/) override {
    if (partial_) {
      const Reduction& pass = reduction_.first_pass();
      const std::vector<State> states = pass.States();
      v1::PartialState& state = *response.mutable_state();
      state.set_count(pass.completed());
      state.set_summaries(
          std::string(reinterpret_cast<const char*>(states.data()), states.size() * sizeof(State)));
      state.mutable_counts()->Assign(pass.counts().begin(), pass.counts().end());
      return true;
    }
    // One result is smaller than 2 MiB.
    const std::vector<ReductionResult>& results = reduction_.results();
    for (size_t bytes = 0; bytes < kReduceResponseBytes && sent_ < results.size(); ++sent_) {
      v1::ReduceResult& out = *response.add_results();
      Write(sent_, results[sent_], /*whole=*/true, out);
      bytes += out.ByteSizeLong();
    }
    if (sent_ < results.size()) return false;
    response.mutable_covariance()->Assign(reduction_.covariance().begin(),
                                          reduction_.covariance().end());
    return true;
  }

 private:
  void Write(size_t column, const ReductionResult& result, bool whole,
             v1::ReduceResult& out) const {
    out.set_name(NameOfColumn(*plan_, column));
    for (size_t i = 0; i < measures_.size(); ++i) {
      const auto [statistic, probability] = measures_[i];
      if (!whole && (probability || NeedsOf(statistic) == kNeedPlaces)) continue;
      v1::StatisticValue& value = *out.add_statistics();
      value.set_statistic(static_cast<v1::Statistic>(statistic));
      if (probability) value.set_probability(*probability);
      std::visit(
          absl::Overload([&](double real) { value.set_real(real); },
                         [&](absl::int128 exact) { value.set_integer(absl::StrCat(exact)); }),
          result.statistics[i]);
    }
    if (result.histogram) WriteHistogram(*result.histogram, *out.mutable_histogram());
  }

  const std::shared_ptr<const Plan> plan_;
  const std::vector<Measure> measures_;
  RangeReduction reduction_;
  const bool partial_;
  bool merged_ = false;
  size_t sent_ = 0;
};

}  // namespace

size_t BytesOfRange(const Plan& plan) {
  // The counts of the whole and of a running part, and the edges and counts of the response.
  constexpr size_t kBytesPerSlot = 4 * sizeof(uint64_t);
  // The states of a tree and of the running parts.
  constexpr size_t kBytesPerTree = 4096;
  const auto& sink = std::get<StatisticsSink>(plan.job().sink);
  const size_t trees = 1 + (sink.covariance ? plan.columns() : 0) + 2 * sink.probabilities.size();
  return plan.columns() * (trees * kBytesPerTree + kBytesPerSlot * SlotsOf(sink));
}

absl::Status CheckHeld(size_t bytes) {
  constexpr size_t kMost = size_t{2} << 30;
  if (bytes <= kMost) return absl::OkStatus();
  return NotAllowed("the reduction's memory", absl::StrCat(bytes, " bytes"),
                    "be at most 2 GiB: ask for fewer numbers or statistics");
}

absl::StatusOr<std::unique_ptr<ReduceWork>> RangeWork(const v1::ReduceRequest& request,
                                                      const JobSource& source) {
  const Plan& plan = *source.plan;
  const auto& sink = std::get<StatisticsSink>(plan.job().sink);
  ABSL_RETURN_IF_ERROR(CheckCount(sink, request.count()));
  ABSL_RETURN_IF_ERROR(CheckHeld(BytesOfRange(plan)));
  // A count below 2^42 takes at most six bytes, and few can be larger.
  if (request.partial() && plan.columns() * (sizeof(State) + 6 * SlotsOf(sink)) > kMaxStateBytes) {
    return NotAllowed(
        "partial", "true",
        "be false for so many numbers and bins, whose state would not fit a response");
  }
  RangeReduction::Options options;
  if (request.has_target_stderr()) options.target_stderr = request.target_stderr();
  if (request.has_scrambles()) options.scrambles = request.scrambles();
  auto work = std::make_unique<Work>(request, source.plan, options);
  work->held_bytes = BytesOfRange(plan);
  if (!request.parts().empty()) {
    ABSL_ASSIGN_OR_RETURN(Reduction merged, Merge(plan, request));
    work->Adopt(std::move(merged));
  }
  return work;
}

}  // namespace variate::server
