// The kernels that make a state of each tile, and merge those of a segment. Only NVRTC compiles
// this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_

#include "kernels/cuda/sweep/piece.cuh"
#include "variate/reducers/evaluate.h"
#include "variate/reducers/tally.h"

namespace variate::cuda {

template <typename Form, uint32_t kNumber = 1>
__device__ __forceinline__ void WriteStatistics(const GridWork& work, uint32_t result,
                                                const State& state) {
  using Value = typename Form::Value;
  if constexpr (Form::kStatistics >> kNumber & 1) {
    constexpr auto kStatistic = static_cast<Statistic>(kNumber);
    work.sweep.statistics[kNumber][result] = Evaluate<Value>(kStatistic, state, work.sweep.ddof);
    if (kStatistic == Statistic::kSum && SumOverflows<Value>(state)) work.alarms->overflowed = 1;
  }
  if constexpr (kNumber + 1 < kStatisticsEnd)
    WriteStatistics<Form, kNumber + 1>(work, result, state);
}

// The state covers all that the region has of a segment.
template <typename Form>
__device__ __forceinline__ void Finish(const GridWork& work, uint32_t result, const State& state) {
  if (!Form::kShort && work.sweep.states != nullptr) {
    work.sweep.states[result] = state;
  } else {
    WriteStatistics<Form>(work, result, state);
  }
}

// Costly tallies hide the loads' latency by themselves.
__device__ constexpr bool IsCheap(uint32_t needs) {
  return (needs & ~(kSummaryNeeds | kNeedTail)) == 0;
}

// Adds up a piece in the order that `kTileColumns` describes. Lane v of `lanes` has the columns v,
// v + lanes, v + 2 lanes and v + 3 lanes, so that the first merges need no other lane.
template <typename Form>
class TileAdder {
  using Value = typename Form::Value;
  using Sums = Tally<Value>;
  static constexpr uint32_t kNeeds = Form::kNeeds;
  static constexpr int kRows = IsCheap(kNeeds) ? 4 : 1;

 public:
  __device__ __forceinline__ TileAdder(const GridWork& work, const Piece<Form>& piece,
                                       uint32_t lanes)
      : piece_(piece), lanes_(lanes), frame_{.needs = kNeeds, .upper_tail = work.sweep.upper_tail} {
    if (piece.count == 0) return;
    if constexpr (kNeeds & kNeedSquares) {
      Value first[1];
      piece.template Read<true>(0, 0, first);
      frame_.pivot = PivotFor(first[0]);
    }
    if constexpr (kNeeds & kNeedCross) frame_.other_pivot = PivotFor(piece.OtherAt(0));
    if constexpr (kNeeds & kNeedTail) frame_.tail_start = work.sweep.tail_starts[piece.result];
  }

  // The whole warp calls it, and the lane of rank 0 gets the state.
  __device__ __forceinline__ State Add(const Deal<Form>& deal) const {
    constexpr int kHalvings = Form::kWide ? 3 : 0;
    static_assert(!Form::kWide || 1 << kHalvings == kAcross);
    return Gather(deal, OfLanes<kHalvings>(deal.rank(), deal.team()));
  }

  // The same for a piece of one row, of which this lane has read its values.
  __device__ __forceinline__ State Add(const Deal<Form>& deal,
                                       const Value (&values)[kLaneColumns]) const {
    Sums columns[kLaneColumns];
    AddValues<Form::kFull>(deal.rank(), values, columns);
    return Gather(deal, Fold(columns));
  }

 private:
  __device__ __forceinline__ State Gather(const Deal<Form>& deal, Sums sums) const {
    for (uint32_t distance = kWarpThreads / 2; distance >= deal.across; distance /= 2) {
      sums.Merge(kNeeds, sums,
                 [=](auto own) { return __shfl_xor_sync(kWholeWarp, own, distance); });
    }
    return sums.Summarise(frame_, piece_.count);
  }

  // The work of the lanes `lane`, `lane + step` and so on, merged as they would be.
  template <int kHalvings>
  __device__ __forceinline__ Sums OfLanes(uint32_t lane, uint32_t step) const {
    if constexpr (kHalvings == 0) {
      return OfLane(lane);
    } else {
      Sums sums;
#pragma unroll 1
      for (uint32_t half = lane; half <= lane + step && half < lanes_; half += step) {
        sums.Merge(kNeeds, OfLanes<kHalvings - 1>(half, 2 * step));
      }
      return sums;
    }
  }

  __device__ __forceinline__ Sums OfLane(uint32_t place) const {
    Sums columns[kLaneColumns];
    constexpr uint32_t kMany = kRows * kLaneColumns;
#pragma unroll 1
    for (; kRows > 1 && !Form::kShort && place + (kMany - 1) * lanes_ < piece_.count;
         place += kMany * lanes_) {
      // Only a whole warp's worth of lanes has several rows.
      AddRows<true, kRows>(place, kWarpThreads, columns);
    }
#pragma unroll 1
    for (; place < piece_.count; place += kLaneColumns * lanes_)
      AddRows<Form::kFull, 1>(place, lanes_, columns);
    return Fold(columns);
  }

  __device__ __forceinline__ static Sums Fold(Sums (&columns)[kLaneColumns]) {
    columns[0].Merge(kNeeds, columns[2]);
    columns[1].Merge(kNeeds, columns[3]);
    columns[0].Merge(kNeeds, columns[1]);
    return columns[0];
  }

  template <bool kInside, int kRowCount>
  __device__ __forceinline__ void AddRows(uint32_t first, uint32_t step,
                                          Sums (&columns)[kLaneColumns]) const {
    Value values[kRowCount * kLaneColumns];
    piece_.template Read<kInside>(first, step, values);
    AddValues<kInside>(first, values, columns);
  }

  template <bool kInside, int kCount>
  __device__ __forceinline__ void AddValues(uint32_t first, const Value (&values)[kCount],
                                            Sums (&columns)[kLaneColumns]) const {
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const uint32_t place = first + i * lanes_;
      const double other = kNeeds & kNeedCross ? piece_.OtherAt(place) : 0;
      if (kInside || place < piece_.count)
        columns[i % kLaneColumns].Add(frame_, values[i], place, other);
    }
  }

  const Piece<Form>& piece_;
  const uint32_t lanes_;
  TileFrame frame_;
};

// This lane's kShortRounds pieces from `first` on, each of one row.
template <typename Form>
__device__ __forceinline__ void AddShortPieces(const GridWork& work, const Deal<Form>& deal,
                                               uint32_t first) {
  typename Form::Value values[kShortRounds][kLaneColumns];
  const auto piece_of = [&](uint32_t round) {
    return Piece<Form>(work, first + round * deal.across);
  };
  bool read = true;
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShortRounds; ++i) {
    read &= piece_of(i).template TryRead<Form::kFull>(deal.rank(), deal.lanes, values[i]);
  }
#pragma unroll 1
  for (uint32_t i = 0; !read && i < kShortRounds; ++i) {
    typename Form::Value again[kLaneColumns];
    piece_of(i).template Read<false>(deal.rank(), deal.lanes, again);
  }
  State states[kShortRounds];
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShortRounds; ++i) {
    states[i] = TileAdder<Form>(work, piece_of(i), deal.lanes).Add(deal, values[i]);
  }
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShortRounds; ++i) {
    if (deal.rank() == 0 && piece_of(i).wanted) Finish<Form>(work, piece_of(i).result, states[i]);
  }
}

template <typename Form>
__device__ __forceinline__ void AddTiles(const GridWork& work) {
  const uint32_t first = WarpOfGrid() * work.pieces_per_warp;
  if (first >= work.pieces) return;
  const Deal<Form> deal(work, first);
  if constexpr (Form::kShort && !Form::kWide && IsCheap(Form::kNeeds)) {
#pragma unroll 1
    for (uint32_t i = 0; i < work.pieces_per_warp; i += kShortRounds * deal.across) {
      AddShortPieces(work, deal, first + i + deal.piece());
    }
    return;
  }
#pragma unroll 1
  for (uint32_t i = 0; i < work.pieces_per_warp; i += deal.across) {
    const uint32_t number = first + i + deal.piece();
    const Piece<Form> piece(work, number);
    const State state = TileAdder<Form>(work, piece, deal.lanes).Add(deal);
    if (deal.rank() != 0 || !piece.wanted) continue;
    if (!Form::kShort && work.tile_states != nullptr) {
      work.tile_states[number] = state;
    } else {
      Finish<Form>(work, piece.result, state);
    }
  }
}

// A warp merges kMergedStates of one result's states in place, in the tree of `Tree`. Its `pieces`
// are those of warps: each column of each such group of each segment.
template <typename Form>
__device__ __forceinline__ void MergeTiles(const GridWork& work) {
  const uint32_t number = WarpOfGrid();
  if (number >= work.pieces) return;
  const SweepWork& sweep = work.sweep;
  const auto columns = static_cast<uint32_t>(sweep.region.columns);
  const uint32_t span = work.merged * kMergedStates;
  const uint32_t groups = (work.tiles - 1) / span + 1;
  uint32_t segment = number / columns / groups;
  uint32_t first_tile = segment * work.tiles;
  uint32_t tiles = work.tiles;
  if (work.long_count > 0) {
    first_tile = work.long_segments[segment].first_tile;
    segment = work.long_segments[segment].segment;
    tiles = (sweep.StartOf(segment + 1) - sweep.StartOf(segment) - 1) / kTileSize + 1;
  }
  // A segment with no more tiles than `merged` is finished.
  if (tiles <= work.merged) return;
  State* states = work.tile_states + uint64_t{first_tile} * columns + number % columns;
  const uint32_t first = number / columns % groups * span;
#pragma unroll 1
  for (uint32_t distance = work.merged; distance < span && first + distance < tiles;
       distance *= 2) {
    const uint64_t left = first + uint64_t{2} * distance * Lane();
    if (left + distance < Min(tiles, first + span)) {
      states[left * columns] =
          Merge(states[left * columns], states[(left + distance) * columns], Form::kNeeds);
    }
    __syncwarp();
  }
  if (tiles <= span && first == 0 && Lane() == 0)
    Finish<Form>(work, segment * columns + number % columns, *states);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_TILES_CUH_
