#include "kernels/reduce/sweep_plan.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/job/histogram.h"
#include "kernels/job/sinks.h"

namespace variate {
namespace {

// More would not fit the kernels' 32-bit counters.
constexpr uint64_t kMaxSweepValues = uint64_t{1} << 30;

bool IsMade(const SweepInput& input) {
  return input.values && !std::holds_alternative<ArraySource>(input.values->job().source);
}

uint64_t SourceSamplesPerSample(const SweepInput& input) {
  return input.by_columns ? input.row_length : 1;
}

// The work on one value in the job's heaviest pass, in sums of a four-byte value.
double WeightOf(const StatisticsSink& sink, const Field& field) {
  constexpr double kPerSelection = 30;
  constexpr double kPerWindow = 1.5;
  constexpr double kTransformSteps = 100;
  const SweepInput& input = *sink.sweeps;
  const bool selects = input.segments && input.segments->shortest() <= kMaxSelectedLength;
  const uint32_t slots = SlotsOf(sink);
  double weight = slots == 0 ? 0 : slots <= Window::kBins ? 2 : 24;
  uint32_t needs = 0;
  for (const Statistic statistic : sink.statistics) {
    needs |= IsByRank(statistic) ? 0 : NeedsOf(statistic);
    if (IsByRank(statistic)) {
      weight +=
          static_cast<double>(sink.probabilities.size()) * (selects ? kPerSelection : kPerWindow);
    }
  }
  if (needs != 0) weight += needs & kNeedLogSum ? 6 : needs & ~kSummaryNeeds ? 2 : 1;
  if (input.transform)
    weight *= std::max(input.transform->program().expected_steps / kTransformSteps, 1.0);
  return std::max(weight, 1.0) * static_cast<double>(SizeOf(field.dtype)) / 4;
}

}  // namespace

const SweepInput* SweepInputOf(const Job& job) {
  const auto* sink = std::get_if<StatisticsSink>(&job.sink);
  return sink ? sink->sweeps.get() : nullptr;
}

absl::StatusOr<SweepPlan::Checked> SweepPlan::Check(const Job& job, Costs costs) {
  const auto& sink = std::get<StatisticsSink>(job.sink);
  const SweepInput& input = *sink.sweeps;
  Checked checked = {
      {.job = job, .fields = input.values ? input.values->fields() : std::vector<Field>(1)}, {}};
  Facts& facts = checked.facts;
  if (input.transform) facts.fields[0].dtype = input.transform->dtype();
  if (input.by_columns) facts.fields[0].shape = {static_cast<uint32_t>(input.row_length)};
  ABSL_ASSIGN_OR_RETURN(checked.sinks, PrepareSinks(sink, facts.fields));

  facts.nanoseconds_per_slice = costs.per_sweep;
  facts.nanoseconds_per_sample = 0;
  for (const Field& field : facts.fields) {
    facts.nanoseconds_per_sample +=
        costs.per_value * WeightOf(sink, field) * static_cast<double>(field.numbers());
  }
  if (IsMade(input)) {
    // Where the way to the host decides that plan's estimate, making the values is far quicker.
    const double estimate = input.values->nanoseconds_per_sample();
    const bool by_transfer =
        !input.values->has_progress() &&
        estimate <= costs.per_byte_to_host * static_cast<double>(input.values->sample_bytes());
    facts.nanoseconds_per_sample +=
        estimate / (by_transfer ? 32 : 1) * static_cast<double>(SourceSamplesPerSample(input));
    facts.nanoseconds_per_slice += input.values->nanoseconds_per_slice();
    facts.has_progress = input.values->has_progress();
    facts.counts_steps = input.values->counts_steps();
  }
  return checked;
}

SweepPlan::SweepPlan(Checked checked)
    : Plan(std::move(checked.facts)), sinks_(std::move(checked.sinks)) {
  std::ranges::remove_copy_if(sink().statistics, std::back_inserter(plain_statistics_), IsByRank);
}

Coordinates SweepPlan::coordinates() const {
  if (input().by_columns) return Coordinates::kSampleAndColumn;
  return input().segments ? Coordinates::kSegmentAndPlace : Coordinates::kByRowLength;
}

size_t SweepPlan::made_bytes() const {
  return IsMade(input()) ? input().values->sample_bytes() * SourceSamplesPerSample(input()) : 0;
}

// Each field has an array of its own, and an even count keeps the next one aligned.
size_t SweepPlan::BytesOf(const Region& region) const {
  const uint64_t count = region.samples * SourceSamplesPerSample(input());
  return IsMade(input()) ? (count + count % 2) * input().values->sample_bytes() : 0;
}

uint64_t SweepPlan::MostSamples(uint64_t columns) const {
  const uint64_t most = kMaxSweepValues / std::max<uint64_t>(columns, 1);
  return made_bytes() == 0 ? most : std::min(most, kMaxSweepBytes / made_bytes());
}

Errand SweepPlan::ErrandFor(Sweep sweep, uint64_t ordinal,
                            std::function<void(const Sweep&)> take) const {
  const auto held = std::make_shared<Sweep>(std::move(sweep));
  const Region& region = held->region;
  const uint64_t samples =
      region.columns == 0 ? region.samples : region.samples * region.columns / columns();
  return {.slice = {.plan = this,
                    .address = {.offset = ordinal},
                    .count = std::max<uint64_t>(samples, 1),
                    .sweep = held.get()},
          .finish = [held, take = std::move(take)] {
            if (held->fault.ok()) take(*held);
            return held->fault;
          }};
}

SweepPlan::Extent SweepPlan::ExtentOf(const Step& step, const Region& region) const {
  constexpr uint64_t kStateWords = sizeof(State) / sizeof(uint64_t);
  uint64_t columns = region.columns != 0 ? region.columns : fields()[step.field].numbers();
  switch (step.kind) {
    case Step::kStatistics:
      return {columns, plain_statistics_.size(), region.segments * columns};
    case Step::kQuantile:
    case Step::kTailMean:
      return {columns, 1, region.segments * columns};
    case Step::kHistogram:
      return {columns, 1, region.segments * columns * sinks_[step.field].binning.slots};
    case Step::kWindows:
      columns = step.table.size() / sizeof(Window);
      return {columns, 1, columns * Window::kWords};
    case Step::kCrossStates:
      columns *= fields()[step.other_field].numbers();
      break;
    case Step::kStates:
    case Step::kTailStates:
      break;
  }
  return {columns, 1, columns * kStateWords};
}

absl::StatusOr<std::vector<Operand>> SweepPlan::Fetch(const Slice& slice, Allocate allocate,
                                                      Launch launch) const {
  Sweep& sweep = *slice.sweep;
  const Plan* source = input().values.get();
  if (source == nullptr) return std::vector<Operand>{{.width = columns()}};
  const uint64_t first = sweep.region.first_sample * SourceSamplesPerSample(input());
  const uint64_t count = sweep.region.samples * SourceSamplesPerSample(input());
  Slice values = {.plan = source, .address = Advance(sweep.start.address, first), .count = count};
  std::vector<Operand> operands;
  operands.reserve(fields().size());
  for (size_t i = 0; i < fields().size(); ++i) {
    operands.push_back(
        {nullptr, fields()[i].numbers(), static_cast<uint32_t>(source->fields()[i].dtype)});
  }
  if (const auto* array = std::get_if<ArraySource>(&source->job().source)) {
    operands[0].values =
        array->array.buffer->bytes().data() + values.address.offset * source->sample_bytes();
    return operands;
  }

  const uint64_t capacity = BytesOf(sweep.region) / source->sample_bytes();
  if (sweep.values == nullptr || !has_progress()) {
    ABSL_ASSIGN_OR_RETURN(sweep.values, allocate(BytesOf(sweep.region)));
  }
  Progress& progress = sweep.progress;
  progress.first_row = sweep.start.first_row + first;
  progress.arrays.clear();
  std::byte* start = sweep.values->bytes().data();
  for (size_t i = 0; i < operands.size(); ++i) {
    const size_t bytes = source->fields()[i].bytes();
    operands[i].values = start;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): row 0 lies outside the buffer.
    progress.arrays.push_back(reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(start) -
                                                           progress.first_row * bytes));
    start += capacity * bytes;
  }
  values.values = sweep.values->bytes().data();
  if (has_progress()) values.progress = &progress;
  if (count > 0) {
    ABSL_RETURN_IF_ERROR(launch(values));
  }
  if (has_progress()) {
    slice.progress->fault = progress.fault;
    if (progress.done < count || !progress.fault.ok()) return std::vector<Operand>();
    slice.progress->done = slice.count;
  }
  return operands;
}

SweepWork SweepPlan::WorkFor(const Region& region, const Step& step,
                             std::span<const Operand> operands, const void* table,
                             std::span<uint64_t* const> series) const {
  const bool ragged =
      input().segments && input().segments->offsets() != nullptr && region.segments > 1;
  SweepWork work = {.region = region,
                    .length = region.samples / region.segments,
                    .offsets = ragged ? input().segments->offsets() : nullptr,
                    .row_length = input().row_length,
                    .operand = operands[step.field],
                    .other = operands[step.other_field],
                    .ddof = sink().ddof,
                    .probability = step.probability,
                    .upper_tail = step.upper_tail,
                    .binning = sinks_[step.field].binning};
  work.region.columns = ExtentOf(step, region).columns;
  switch (step.kind) {
    case Step::kStatistics:
      for (size_t i = 0; i < series.size(); ++i) {
        work.statistics[static_cast<uint32_t>(plain_statistics_[i])] = series[i];
      }
      break;
    case Step::kTailMean:
      // The means overwrite the quantiles.
      work.tail_starts = reinterpret_cast<const double*>(series[0]);
      work.statistics[static_cast<uint32_t>(Statistic::kUpperTailMean)] = series[0];
      [[fallthrough]];
    case Step::kQuantile:
    case Step::kHistogram:
      work.words = series[0];
      break;
    case Step::kWindows:
      work.windows = static_cast<const Window*>(table);
      work.words = series[0];
      break;
    case Step::kTailStates:
      work.tail_starts = static_cast<const double*>(table);
      [[fallthrough]];
    case Step::kStates:
    case Step::kCrossStates:
      work.states = reinterpret_cast<State*>(series[0]);
      break;
  }
  return work;
}

absl::Status SweepPlan::Overflow() {
  return absl::OutOfRangeError(
      "the sum of a segment does not fit 64 bits: sum `x * 1.0`, or reduce that segment alone");
}

}  // namespace variate
