#include "kernels/reduce/range_reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>

#include "kernels/job/histogram.h"
#include "variate/reducers/evaluate.h"

namespace variate {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Their words take 2 MiB.
constexpr size_t kWindowsPerPass = 256;
// From this length on, a pilot on one sample in kPilotShare saves passes over them all.
constexpr uint64_t kPilotedLength = uint64_t{1} << 22;
constexpr uint64_t kPilotShare = 256;
// For progress alone.
constexpr int kExpectedSearchPasses = 4;

double RealOf(Statistic statistic, const State& state) {
  return BitCast<double>(Evaluate<double>(statistic, state, 0));
}

double ValueOfKey(Dtype dtype, uint64_t key) {
  return VisitDtype(dtype, [&]<typename T>(T) {
    return static_cast<double>(FromOrderKey<T>(static_cast<UintOf<T>>(key)));
  });
}

}  // namespace

RangeReduction::RangeReduction(const Plan& plan, Region segment, Options options)
    : plan_(plan),
      sink_(std::get<StatisticsSink>(plan.job().sink)),
      options_(options),
      segment_(segment) {}

Passes RangeReduction::Run(RangeStart start) {
  co_yield options_.scrambles ? Scrambles(start) : FirstPass(start);
  if (sink_.covariance) co_yield Covariance(start);
  if (std::ranges::any_of(sink_.statistics, IsByRank) && segment_.samples > 0) {
    co_yield Quantiles(start);
    co_yield TailMeans(start);
  }
  done_ = true;
}

void RangeReduction::Adopt(Reduction merged) {
  results_ = first_pass_.emplace(std::move(merged)).Finish();
  done_ = true;
}

uint64_t RangeReduction::completed() const {
  if (done_ || segment_.samples == 0) return segment_.samples;
  const bool searches = std::ranges::any_of(sink_.statistics, IsByRank);
  const double passes =
      options_.scrambles.value_or(1) + sink_.covariance + (searches ? kExpectedSearchPasses : 0);
  return static_cast<uint64_t>(
      std::min(swept_ / passes, std::nextafter(static_cast<double>(segment_.samples), 0)));
}

std::vector<ReductionResult> RangeReduction::Estimates() const {
  if (options_.scrambles) return results_;
  return first_pass_ && first_pass_->completed() > 0
             ? first_pass_->Finish(/*with_histograms=*/false)
             : std::vector<ReductionResult>();
}

Passes RangeReduction::FirstPass(RangeStart start) {
  Reduction& reduction = first_pass_.emplace(plan_, segment_.samples, plan_.columns(),
                                             plan_.columns() * SlotsOf(sink_));
  std::vector<Step> steps;
  const bool has_states = !std::ranges::all_of(sink_.statistics, IsByRank);
  for (uint32_t field = 0; field < plan_.fields().size(); ++field) {
    if (has_states) steps.push_back({.kind = Step::kStates, .field = field});
    if (SlotsOf(sink_) > 0) steps.push_back({.kind = Step::kHistogram, .field = field});
  }
  // With a target, each pass ends where the standard error is tested, so no timing can move that.
  for (uint64_t end = 0; end < segment_.samples && !steps.empty();) {
    end += options_.target_stderr ? std::max<uint64_t>(std::bit_floor(end) / 8, kTileSize)
                                  : segment_.samples;
    end = std::min(end, segment_.samples);
    co_yield sink_.sweeps ? Sweeps(start, reduction, end, steps, Into(reduction))
                          : Fused(start, reduction, end);
    if (ReachedTarget()) segment_.samples = end;
  }
  results_ = reduction.Finish();
}

bool RangeReduction::ReachedTarget() const {
  // Values that are all alike so far may just not have met their rare event.
  return options_.target_stderr &&
         std::ranges::all_of(first_pass_->States(), [&](const State& state) {
           const double error = RealOf(Statistic::kStandardError, state);
           return error > 0 && error <= *options_.target_stderr;
         });
}

Passes RangeReduction::Scrambles(RangeStart start) {
  const Address parent = start.address;
  std::vector<State> means(plan_.columns());
  for (uint32_t i = 0; i < *options_.scrambles; ++i) {
    start.address = Advance(Child(parent, i), parent.offset);
    co_yield FirstPass(start);
    const std::vector<State> states = first_pass_->States();
    const std::vector<Dtype> dtypes = DtypesOfColumns(plan_);
    for (size_t column = 0; column < means.size(); ++column) {
      const double mean = VisitDtype(dtypes[column], [&]<typename T>(T) {
        return BitCast<double>(Evaluate<T>(Statistic::kMean, states[column], 0));
      });
      means[column] = Merge(means[column], State{{.count = 1, .sum = mean, .pivot = mean}});
      for (size_t j = 0; j < sink_.statistics.size(); ++j) {
        results_[column].statistics[j] = RealOf(sink_.statistics[j], means[column]);
      }
    }
  }
}

Passes RangeReduction::Covariance(RangeStart start) {
  const std::vector<Field>& fields = plan_.fields();
  const size_t columns = plan_.columns();
  std::vector<Step> steps;
  // For each state, its two columns.
  std::vector<std::pair<size_t, size_t>> pairs;
  for (uint32_t a = 0, first_a = 0; a < fields.size(); first_a += fields[a++].numbers()) {
    for (uint32_t b = a, first_b = first_a; b < fields.size(); first_b += fields[b++].numbers()) {
      steps.push_back({.kind = Step::kCrossStates, .field = a, .other_field = b});
      for (size_t i = 0; i < fields[a].numbers(); ++i) {
        for (size_t j = 0; j < fields[b].numbers(); ++j)
          pairs.emplace_back(first_a + i, first_b + j);
      }
    }
  }
  Reduction reduction(plan_, segment_.samples, pairs.size(), 0);
  if (segment_.samples > 0)
    co_yield Sweeps(start, reduction, segment_.samples, steps, Into(reduction));
  const std::vector<State> states = reduction.States();
  covariance_.resize(columns * columns);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [a, b] = pairs[i];
    covariance_[a * columns + b] = covariance_[b * columns + a] =
        BitCast<double>(CanonicalBits(PerDegree(states[i].cross, states[i], sink_.ddof)));
  }
}

Passes RangeReduction::Quantiles(RangeStart start) {
  // For each column, a search for each probability.
  std::vector<RankSearch> searches;
  for (uint32_t field = 0; field < plan_.fields().size(); ++field) {
    const uint64_t top = ~uint64_t{0} >> (64 - 8 * SizeOf(plan_.fields()[field].dtype));
    for (uint32_t column = 0; column < plan_.fields()[field].numbers(); ++column) {
      for (const double probability : sink_.probabilities) {
        searches.push_back({field, column, Quantile(probability, segment_.samples).rank, top});
      }
    }
  }
  if (segment_.samples >= kPilotedLength) co_yield Pilot(start, searches);
  co_yield Search(start, searches, segment_.samples);

  const std::vector<Measure> measures = MeasuresOf(sink_);
  for (size_t column = 0; column < results_.size(); ++column) {
    for (size_t i = 0; i < measures.size(); ++i) {
      if (!measures[i].probability) continue;
      const auto place = std::ranges::find(sink_.probabilities, *measures[i].probability);
      const RankSearch& search =
          searches[column * sink_.probabilities.size() + (place - sink_.probabilities.begin())];
      const Dtype dtype = plan_.fields()[search.field].dtype;
      const double value =
          Quantile(*place, segment_.samples)
              .Between(ValueOfKey(dtype, search.low), ValueOfKey(dtype, search.high));
      results_[column].statistics[i] =
          search.met_nan ? kNan : BitCast<double>(CanonicalBits(value));
    }
  }
}

// As in Floyd and Rivest, "Expected time bounds for selection" (1975).
Passes RangeReduction::Pilot(RangeStart start, std::vector<RankSearch>& searches) {
  const uint64_t count = segment_.samples / kPilotShare;
  std::vector<RankSearch> bounds;
  for (const RankSearch& search : searches) {
    const uint64_t rank = std::min(search.rank / kPilotShare, count - 1);
    const double variance =
        static_cast<double>(rank) * static_cast<double>(count - rank) / static_cast<double>(count);
    const auto margin = static_cast<uint64_t>(5 * std::sqrt(variance) + 5);
    bounds.insert(bounds.end(), 2, search);
    bounds[bounds.size() - 2].rank = rank - std::min(rank, margin);
    bounds.back().rank = std::min(rank + margin, count - 1);
  }
  co_yield Search(start, bounds, count);
  for (size_t i = 0; i < searches.size(); ++i) {
    const RankSearch& below = bounds[2 * i];
    const RankSearch& above = bounds[2 * i + 1];
    searches[i].done = searches[i].met_nan = below.met_nan;
    if (below.rank > 0) searches[i].low = below.low;
    if (above.rank < count - 1) searches[i].high = above.low;
  }
}

Passes RangeReduction::Search(RangeStart start, std::vector<RankSearch>& searches, uint64_t count) {
  while (true) {
    std::vector<RankSearch*> open;
    std::vector<Window> windows;
    for (RankSearch& search : searches) {
      if (search.done || open.size() == kWindowsPerPass) continue;
      open.push_back(&search);
      windows.push_back(search.window());
    }
    if (open.empty()) co_return;
    std::vector<Step> steps;
    for (size_t first = 0, end = 0; first < open.size(); first = end) {
      while (end < open.size() && open[end]->field == open[first]->field) ++end;
      steps.push_back({.kind = Step::kWindows,
                       .field = open[first]->field,
                       .table = std::as_bytes(std::span(windows).subspan(first, end - first))});
    }
    std::vector<uint64_t> words(open.size() * Window::kWords);
    const Take take = [&words](Reduction::Part, const Sweep& sweep) {
      std::span<uint64_t> whole = words;
      for (const Step& step : sweep.steps) {
        for (size_t at = 0; at < step.found.size(); at += Window::kWords) {
          RankSearch::Accumulate(std::span(step.found).subspan(at), whole);
          whole = whole.subspan(Window::kWords);
        }
      }
    };
    Reduction parts(plan_, count, 0, 0);
    co_yield Sweeps(start, parts, count, steps, take);
    for (size_t i = 0; i < open.size(); ++i) {
      open[i]->Narrow(std::span(words).subspan(i * Window::kWords));
    }
  }
}

Passes RangeReduction::TailMeans(RangeStart start) {
  const std::vector<Measure> measures = MeasuresOf(sink_);
  std::vector<double*> means;
  std::vector<double> starts;
  starts.reserve(measures.size() * results_.size());  // The steps point into it.
  std::vector<Step> steps;
  for (size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].statistic <= Statistic::kQuantile) continue;
    auto result = results_.begin();
    for (uint32_t field = 0; field < plan_.fields().size(); ++field) {
      const size_t numbers = plan_.fields()[field].numbers();
      for (size_t column = 0; column < numbers; ++column, ++result) {
        means.push_back(&std::get<double>(result->statistics[i]));
        starts.push_back(*means.back());
      }
      steps.push_back({.kind = Step::kTailStates,
                       .field = field,
                       .upper_tail = measures[i].statistic == Statistic::kUpperTailMean,
                       .table = std::as_bytes(std::span(starts).last(numbers))});
    }
  }
  if (steps.empty()) co_return;
  Reduction reduction(plan_, segment_.samples, means.size(), 0);
  co_yield Sweeps(start, reduction, segment_.samples, steps, Into(reduction));
  const std::vector<State> states = reduction.States();
  for (size_t i = 0; i < means.size(); ++i)
    *means[i] = RealOf(Statistic::kUpperTailMean, states[i]);
}

Pass RangeReduction::Fused(RangeStart start, Reduction& reduction, uint64_t end) {
  const auto next = [=, this, &reduction](uint64_t samples) {
    const Reduction::Part part = *reduction.NextPart(samples, end);
    const auto partial = std::make_shared<Partial>();
    return Errand{.slice = {.plan = &plan_,
                            .address = Advance(start.address, part.start),
                            .count = part.count,
                            .partial = partial.get()},
                  .finish =
                      [=, this, &reduction] {
                        reduction.Add(part, *partial);
                        swept_ += static_cast<double>(part.count);
                        return absl::OkStatus();
                      },
                  .last = part.start + part.count == end};
  };
  return {&plan_, segment_.samples, next};
}

Pass RangeReduction::Sweeps(RangeStart start, Reduction& reduction, uint64_t end,
                            std::vector<Step> steps, const Take& take) {
  const auto& plan = static_cast<const SweepPlan&>(plan_);
  uint64_t columns = plan.columns();
  for (const Step& step : steps) columns = std::max(columns, plan.ExtentOf(step, {}).columns);
  // The plan's estimate leaves out that a covariance reads each column once for each other.
  const uint64_t rereads = steps.front().kind == Step::kCrossStates ? plan.columns() : 1;
  const auto next = [=, this, &plan, &reduction](uint64_t samples) {
    const Reduction::Part part =
        *reduction.NextPart(std::min(samples / rereads, plan.MostSamples(columns)), end);
    Region region = segment_;
    region.first_sample += part.start;
    region.first_place = part.start;
    region.samples = part.count;
    Errand errand =
        plan.ErrandFor({start, region, steps}, part.start, [=, this](const Sweep& sweep) {
          take(part, sweep);
          swept_ += static_cast<double>(part.count);
        });
    errand.slice.count *= rereads;
    errand.last = part.start + part.count == end;
    return errand;
  };
  return {&plan_, segment_.samples, next};
}

RangeReduction::Take RangeReduction::Into(Reduction& reduction) {
  return [&reduction](Reduction::Part part, const Sweep& sweep) {
    std::vector<State> states;
    std::vector<uint64_t> counts;
    for (const Step& step : sweep.steps) {
      if (step.kind == Step::kHistogram) {
        counts.insert(counts.end(), step.found.begin(), step.found.end());
        continue;
      }
      const size_t before = states.size();
      const size_t bytes = step.found.size() * sizeof(uint64_t);
      states.resize(before + bytes / sizeof(State));
      std::memcpy(static_cast<void*>(&states[before]), step.found.data(), bytes);
    }
    reduction.Add(part, states, counts);
  };
}

}  // namespace variate
