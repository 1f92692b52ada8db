#include "kernels/cpu/cpu_sweeps.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "variate/reducers/evaluate.h"
#include "variate/reducers/tally.h"

namespace variate::cpu {
namespace {

constexpr SweepPlan::Costs kCosts = {.per_value = 2, .per_byte_to_host = 0};

// Some values of one column, in a row: where they are, or else in `room`.
template <typename T>
std::span<const T> Gather(const Operand& operand, uint64_t first, uint64_t count, uint64_t column,
                          std::vector<T>& room) {
  const auto dtype = static_cast<Dtype>(operand.dtype);
  if (operand.width == 1 && dtype == kDtypeOf<T>) {
    return {static_cast<const T*>(operand.values) + first, count};
  }
  room.resize(count);
  const auto copy = [&]<typename Stored>(Stored) {
    const Stored* from =
        static_cast<const Stored*>(operand.values) + first * operand.width + column;
    for (uint64_t i = 0; i < count; ++i) room[i] = static_cast<T>(from[i * operand.width]);
  };
  if constexpr (kSame<T, double>) {
    VisitDtype(dtype, copy);
  } else {
    copy(T());
  }
  return room;
}

// One step, for values of type T.
template <typename T>
class Stepper {
 public:
  Stepper(const Kernels& kernels, const SweepWork& work) : kernels_(kernels), work_(work) {}

  // False if a sum does not fit.
  bool Run(Step::Kind kind, std::span<const Statistic> statistics) {
    uint32_t needs = 0;
    for (const Statistic statistic : statistics) needs |= NeedsOf(statistic);
    uint64_t result = 0;
    for (uint64_t segment = 0; segment < work_.region.segments; ++segment) {
      first_ = work_.StartOf(segment);
      count_ = work_.StartOf(segment + 1) - first_;
      for (uint64_t i = 0; i < work_.region.columns; ++i, ++result) {
        column_ = work_.region.first_column + i;
        if (kind == Step::kStatistics) {
          const State state = StateOf(needs, result);
          if (work_.statistics[static_cast<int>(Statistic::kSum)] && SumOverflows<T>(state))
            return false;
          for (const Statistic statistic : statistics) {
            work_.statistics[static_cast<int>(statistic)][result] =
                Evaluate<T>(statistic, state, work_.ddof);
          }
        } else {
          RunOther(kind, needs, result);
        }
      }
    }
    return true;
  }

 private:
  using Key = UintOf<T>;
  static constexpr size_t kKernel = static_cast<size_t>(kDtypeOf<T>) - 1;

  void RunOther(Step::Kind kind, uint32_t needs, uint64_t result) {
    switch (kind) {
      case Step::kQuantile:
      case Step::kTailMean:
        work_.words[result] = CanonicalBits(Select());
        if (kind == Step::kTailMean) {
          work_.words[result] =
              Evaluate<T>(Statistic::kUpperTailMean, StateOf(kNeedTail, result), 0);
        }
        return;
      case Step::kWindows:
        return CountWindow(work_.windows[result], work_.words + result * Window::kWords);
      case Step::kHistogram:
        return CountBins(work_.words + result * work_.binning.slots);
      case Step::kCrossStates:
        column_ = result / work_.other.width;
        needs = kNeedSum | kNeedSquares | kNeedCross;
        break;
      default:
        if (kind == Step::kTailStates) needs = kNeedTail;
    }
    const State state = StateOf(needs, result);
    std::memcpy(work_.states + result, &state, sizeof(state));
  }

  std::span<const T> Tile(uint64_t place) {
    return Gather(work_.operand, first_ + place, std::min<uint64_t>(kTileSize, count_ - place),
                  column_, room_);
  }

  State StateOf(uint32_t needs, uint64_t result) {
    TileFrame frame = {.needs = needs, .upper_tail = work_.upper_tail};
    if (needs & kNeedTail)
      std::memcpy(&frame.tail_start, work_.tail_starts + result, sizeof(double));
    if (count_ == 0) return {};
    if (count_ <= kTileSize) return StateOfTile(frame, 0, result);
    Tree<State> tree;
    for (uint64_t place = 0; place < count_; place += kTileSize) {
      tree.Add(place, StateOfTile(frame, place, result));
    }
    return tree.Root();
  }

  State StateOfTile(TileFrame frame, uint64_t place, uint64_t result) {
    const std::span<const T> values = Tile(place);
    const int count = static_cast<int>(values.size());
    const uint32_t needs = frame.needs;
    const double* others = nullptr;
    if (needs & kNeedSquares) frame.pivot = PivotFor(values[0]);
    if (needs & kNeedCross) {
      others = Gather(work_.other, first_ + place, count, result % work_.other.width, other_room_)
                   .data();
      frame.other_pivot = PivotFor(others[0]);
    } else if (count >= kTileColumns) {
      // The vectors of the fused reductions are faster.
      frame.needs &= ~kSummaryNeeds;
    }
    State state;
    if (frame.needs != 0) kernels_.tally[kKernel](values.data(), others, count, frame, state);
    if (frame.needs != needs) {
      static_cast<Summary&>(state) = kernels_.summarise[kKernel](
          values.data(), count,
          {.sums = (needs & kNeedSum) != 0, .extremes = (needs & kNeedExtremes) != 0});
    }
    return state;
  }

  double Select() {
    const auto nan = BitCast<double>(Format<double>::kNanBits);
    keys_.clear();
    for (uint64_t place = 0; place < count_; place += kTileSize) {
      for (const T x : Tile(place)) {
        if (x != x) return nan;
        keys_.push_back(OrderKey(x));
      }
    }
    if (keys_.empty()) return nan;
    const Quantile quantile(work_.probability, count_);
    const auto low = keys_.begin() + static_cast<ptrdiff_t>(quantile.rank);
    std::nth_element(keys_.begin(), low, keys_.end());
    const auto high = quantile.fraction > 0 ? std::min_element(low + 1, keys_.end()) : low;
    return quantile.Between(static_cast<double>(FromOrderKey<T>(*low)),
                            static_cast<double>(FromOrderKey<T>(*high)));
  }

  void CountWindow(const Window& window, uint64_t* words) {
    column_ = window.column;
    std::fill_n(words, Window::kWords, 0);
    for (uint64_t place = 0; place < count_; place += kTileSize) {
      WindowTally<T> tally(window);
      for (const T x : Tile(place)) {
        if (tally.Add(x)) ++words[tally.BinOf(x)];
      }
      tally.Report([&](uint32_t word, uint64_t value) {
        words[word] = Window::Join(word, words[word], value);
      });
    }
  }

  void CountBins(uint64_t* counts) {
    std::fill_n(counts, work_.binning.slots, 0);
    for (uint64_t place = 0; place < count_; place += kTileSize) {
      const std::span<const T> values = Tile(place);
      kernels_.count[kKernel](values.data(), static_cast<int>(values.size()), work_.binning,
                              work_.thresholds, counts);
    }
  }

  const Kernels& kernels_;
  const SweepWork& work_;
  // The segment and the column at hand.
  uint64_t first_ = 0;
  uint64_t count_ = 0;
  uint64_t column_ = 0;
  std::vector<T> room_;
  std::vector<double> other_room_;
  std::vector<Key> keys_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> CpuSweepPlan::Make(const Kernels& kernels,
                                                               const Job& job) {
  ABSL_ASSIGN_OR_RETURN(Checked checked, Check(job, kCosts));
  return std::make_shared<CpuSweepPlan>(kernels, std::move(checked));
}

CpuSweepPlan::CpuSweepPlan(const Kernels& kernels, Checked checked)
    : SweepPlan(std::move(checked)), kernels_(kernels) {
  if (input().transform) transform_.emplace(*input().transform, coordinates());
}

absl::Status CpuSweepPlan::Run(Backend& backend, const Slice& slice) const {
  Sweep& sweep = *slice.sweep;
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Operand> operands,
      Fetch(
          slice, [&](size_t bytes) { return backend.Allocate(bytes, Memory::kDevice); },
          [&](const Slice& values) { return backend.Launch({&values, 1}); }));
  if (operands.empty()) return absl::OkStatus();
  Region region = sweep.region;
  std::unique_ptr<Buffer> transformed;
  if (transform_) {
    uint64_t* const nowhere = nullptr;
    const SweepWork work = WorkFor(region, {}, operands, nullptr, {&nowhere, 1});
    ABSL_ASSIGN_OR_RETURN(
        transformed,
        backend.Allocate(region.samples * work.region.columns * SizeOf(dtype()), Memory::kDevice));
    sweep.fault = transform_->Apply(kernels_, work, transformed->bytes().data());
    if (!sweep.fault.ok()) return absl::OkStatus();
    operands = {{transformed->bytes().data(), work.region.columns, static_cast<uint32_t>(dtype())}};
    region.first_column = 0;
  }
  for (Step& step : sweep.steps) {
    std::vector<uint64_t*> series = step.targets;
    if (series.empty()) {
      const Extent extent = ExtentOf(step, region);
      step.found.resize(extent.series * extent.words);
      for (size_t i = 0; i < extent.series; ++i) series.push_back(&step.found[i * extent.words]);
    }
    SweepWork work = WorkFor(region, step, operands, step.table.data(), series);
    work.thresholds = sinks()[step.field].thresholds.data();
    const Dtype dtype =
        step.kind == Step::kCrossStates ? Dtype::kFloat64 : fields()[step.field].dtype;
    if (!VisitDtype(dtype, [&]<typename T>(T) {
          return Stepper<T>(kernels_, work).Run(step.kind, plain_statistics());
        })) {
      sweep.fault = Overflow();
    }
  }
  sweep.values = nullptr;
  return absl::OkStatus();
}

}  // namespace variate::cpu
