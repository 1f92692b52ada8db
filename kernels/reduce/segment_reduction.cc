#include "kernels/reduce/segment_reduction.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/job/histogram.h"
#include "variate/reducers/evaluate.h"

namespace variate {
namespace {

constexpr uint64_t kAll = std::numeric_limits<uint64_t>::max();
// Fewer would not fill a line of the cache.
constexpr uint64_t kLeastColumns = 32;

Dtype DtypeOf(Statistic statistic, Dtype values) {
  return VisitDtype(values, [&]<typename T>(T) {
    if (!IsExact<T>(statistic)) return Dtype::kFloat64;
    return Unsigned<T> && !IsExact<double>(statistic) ? Dtype::kUint64 : Dtype::kInt64;
  });
}

// Absent if an integer does not fit.
std::optional<uint64_t> WordOf(const std::variant<double, absl::int128>& value, Dtype dtype) {
  if (const double* real = std::get_if<double>(&value)) return BitCast<uint64_t>(*real);
  const auto whole = std::get<absl::int128>(value);
  const uint64_t word = absl::Int128Low64(whole);
  const bool fits = dtype == Dtype::kUint64 ? whole == word : whole == static_cast<int64_t>(word);
  return fits ? std::optional(word) : std::nullopt;
}

}  // namespace

uint64_t WordsPerResult(const StatisticsSink& sink) {
  return std::max<uint64_t>(MeasuresOf(sink).size() + SlotsOf(sink), 1);
}

class SegmentReduction::Cutter {
 public:
  Cutter(const SegmentReduction& owner, const Region& batch)
      : owner_(owner), batch_(batch), segment_(batch.first_segment) {
    SetLongOnesAside();
  }

  bool done() const { return segment_ == batch_.first_segment + batch_.segments; }
  const std::vector<Region>& long_ones() const { return long_ones_; }

  Region Next(uint64_t samples) {
    const uint64_t all_columns = owner_.plan_.columns();
    samples = std::max<uint64_t>(std::min(samples, owner_.plan_.MostSamples(all_columns)), 1);
    // A result takes about as long as a sample.
    const uint64_t segments = std::max<uint64_t>(samples / owner_.words_per_result_, 1);
    Region region = owner_.segments_.From(
        segment_, std::min(segments, batch_.first_segment + batch_.segments - segment_), samples,
        owner_.longest_);
    if (owner_.cuts_columns_) {
      const uint64_t work = region.samples + owner_.words_per_result_;
      const uint64_t left = batch_.columns - columns_;
      uint64_t fitting = samples * all_columns / work;
      if (fitting < left) fitting = std::max(fitting - fitting % kLeastColumns, kLeastColumns);
      region.first_column = batch_.first_column + columns_;
      region.columns = std::min({fitting, owner_.plan_.MostSamples(work), left});
      columns_ += region.columns;
      if (columns_ < batch_.columns) return region;
    }
    segment_ += region.segments;
    SetLongOnesAside();
    return region;
  }

 private:
  void SetLongOnesAside() {
    for (; !done(); ++segment_) {
      const Region next = owner_.segments_.From(segment_, 1, 0);
      if (!owner_.IsLong(next)) return;
      long_ones_.push_back(next);
    }
  }

  const SegmentReduction& owner_;
  const Region batch_;
  uint64_t segment_;
  uint64_t columns_ = 0;
  std::vector<Region> long_ones_;
};

SegmentReduction::SegmentReduction(Backend& backend, const SweepPlan& plan, uint64_t turn_samples)
    : backend_(backend),
      plan_(plan),
      segments_(*plan.input().segments),
      words_per_result_(WordsPerResult(plan.sink())) {
  const StatisticsSink& sink = plan.sink();
  const bool selects = std::ranges::any_of(sink.statistics, IsByRank);
  longest_ = std::min(std::max(selects ? 0 : turn_samples, kMaxSelectedLength),
                      plan.MostSamples(plan.made_bytes() > 0 ? plan.columns() : 1));
  cuts_columns_ =
      plan.input().by_columns && plan.made_bytes() == 0 && !IsLong(segments_.From(0, 1, 0));
  const auto add_series = [&](uint32_t field, std::optional<Measure> measure, size_t step) {
    const Field& of = plan.fields()[field];
    std::vector<uint64_t> shape(of.shape.begin(), of.shape.end());
    if (!plan.input().by_columns) shape.insert(shape.begin(), segments_.count());
    if (!measure) shape.push_back(SlotsOf(sink));
    series_of_steps_.resize(steps_.size());
    series_of_steps_[step].push_back(series_.size());
    series_.push_back(
        {field, measure, measure ? DtypeOf(measure->statistic, of.dtype) : Dtype::kInt64, shape});
  };
  for (uint32_t field = 0; field < plan.fields().size(); ++field) {
    const size_t plain = steps_.size();
    if (!plan.plain_statistics().empty())
      steps_.push_back({.kind = Step::kStatistics, .field = field});
    for (const Measure& measure : MeasuresOf(sink)) {
      if (measure.probability) {
        steps_.push_back(
            {.kind = measure.statistic == Statistic::kQuantile ? Step::kQuantile : Step::kTailMean,
             .field = field,
             .probability = *measure.probability,
             .upper_tail = measure.statistic == Statistic::kUpperTailMean});
      }
      add_series(field, measure, measure.probability ? steps_.size() - 1 : plain);
    }
    if (SlotsOf(sink) == 0) continue;
    steps_.push_back({.kind = Step::kHistogram, .field = field});
    add_series(field, std::nullopt, steps_.size() - 1);
  }
}

bool SegmentReduction::IsLong(const Region& region) const {
  // Only a reduction of a range gives a covariance.
  return region.segments == 1 && (region.samples > longest_ || plan_.sink().covariance);
}

uint64_t SegmentReduction::MostBatchWords() const {
  return std::max(kBatchWords, words_per_result_ * (cuts_columns_ ? 1 : plan_.columns()));
}

double SegmentReduction::progress() const {
  return (done_ + (long_one_ ? static_cast<double>(long_one_->completed()) : 0)) / whole_;
}

Passes SegmentReduction::Run(RangeStart start, std::vector<uint64_t*> targets) {
  targets_ = std::move(targets);
  if (segments_.count() == 0) co_return;
  const Region all = segments_.From(0, kAll, kAll);
  whole_ = static_cast<double>(all.samples + all.segments);
  const uint64_t results =
      targets_.empty() ? std::max<uint64_t>(kBatchWords / words_per_result_, 1) : kAll;
  for (uint64_t segment = 0, column = 0; segment < segments_.count();) {
    Region batch = segments_.From(segment, results / plan_.columns(), kAll);
    if (cuts_columns_) {
      batch.first_column = column;
      batch.columns = std::min(results, plan_.columns() - column);
      column = (column + batch.columns) % plan_.columns();
    }
    if (column == 0) segment += batch.segments;
    batch_.resize(targets_.empty() ? series_.size() : 0);
    for (size_t i = 0; i < batch_.size(); ++i) batch_[i].resize(WordsOf(i, batch));
    co_yield RunBatch(start, batch);
    if (targets_.empty()) co_yield Pass();
  }
}

Passes SegmentReduction::RunBatch(RangeStart start, Region batch) {
  Cutter cutter(*this, batch);
  uint64_t ordinal = 0;
  const Pass pass = {&plan_, static_cast<uint64_t>(whole_), [&](uint64_t samples) {
                       Errand errand = ErrandFor(start, batch, cutter.Next(samples), ordinal++);
                       errand.last = cutter.done();
                       return errand;
                     }};
  if (!cutter.done()) co_yield pass;
  for (const Region& segment : cutter.long_ones()) {
    co_yield long_one_.emplace(plan_, segment, RangeReduction::Options()).Run(start);
    const Pass failure = {.status = StoreLongOne(batch, segment)};
    if (!failure.status.ok()) co_yield failure;
    covariance_ = long_one_->covariance();
    long_one_.reset();
    Count(segment);
  }
}

absl::Status SegmentReduction::StoreLongOne(const Region& batch, const Region& segment) {
  std::span<const ReductionResult> results = long_one_->results();
  const size_t per_field = series_.size() / plan_.fields().size();
  for (size_t i = 0; i < series_.size(); ++i) {
    const size_t numbers = plan_.fields()[series_[i].field].numbers();
    std::vector<uint64_t> words;
    for (const ReductionResult& result : results.first(numbers)) {
      if (series_[i].measure) {
        const std::optional<uint64_t> word =
            WordOf(result.statistics[i % per_field], series_[i].dtype);
        if (!word) return SweepPlan::Overflow();
        words.push_back(*word);
      } else {
        const HistogramResult& histogram = *result.histogram;
        words.push_back(histogram.below);
        words.insert(words.end(), histogram.counts.begin(), histogram.counts.end());
        words.insert(words.end(), {histogram.above, histogram.nan});
      }
    }
    if (targets_.empty()) {
      Keep(i, batch, segment, words);
    } else {
      ABSL_RETURN_IF_ERROR(
          backend_.Write(std::as_bytes(std::span(words)),
                         reinterpret_cast<std::byte*>(targets_[i] + PlaceOf(i, segment))));
    }
    if ((i + 1) % per_field == 0) results = results.subspan(numbers);
  }
  return absl::OkStatus();
}

Errand SegmentReduction::ErrandFor(RangeStart start, const Region& batch, const Region& region,
                                   uint64_t ordinal) {
  Sweep sweep = {start, region, steps_};
  for (size_t step = 0; step < steps_.size() && !targets_.empty(); ++step) {
    for (const size_t i : series_of_steps_[step]) {
      sweep.steps[step].targets.push_back(targets_[i] + PlaceOf(i, region));
    }
  }
  return plan_.ErrandFor(std::move(sweep), ordinal, [this, batch](const Sweep& swept) {
    for (size_t step = 0; step < steps_.size() && targets_.empty(); ++step) {
      std::span<const uint64_t> found = swept.steps[step].found;
      for (const size_t i : series_of_steps_[step]) {
        Keep(i, batch, swept.region, found.first(WordsOf(i, swept.region)));
        found = found.subspan(WordsOf(i, swept.region));
      }
    }
    Count(swept.region);
  });
}

uint64_t SegmentReduction::PlaceOf(size_t series, const Region& region) const {
  const Series& of = series_[series];
  return (region.first_segment * plan_.fields()[of.field].numbers() + region.first_column) *
         (of.measure ? 1 : of.shape.back());
}

uint64_t SegmentReduction::WordsOf(size_t series, const Region& region) const {
  return PlaceOf(series, region.columns == 0 ? Region{.first_segment = region.segments}
                                             : Region{.first_column = region.columns});
}

void SegmentReduction::Keep(size_t series, const Region& batch, const Region& region,
                            std::span<const uint64_t> words) {
  std::ranges::copy(words,
                    batch_[series].data() + (PlaceOf(series, region) - PlaceOf(series, batch)));
}

void SegmentReduction::Count(const Region& region) {
  const double share = region.columns == 0 ? 1
                                           : static_cast<double>(region.columns) /
                                                 static_cast<double>(plan_.columns());
  done_ += share * static_cast<double>(region.samples + region.segments);
}

}  // namespace variate
