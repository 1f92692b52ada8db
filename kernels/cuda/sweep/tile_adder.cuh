// Adds up the values of one piece. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_TILE_ADDER_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_TILE_ADDER_CUH_

#include "kernels/cuda/sweep/piece.cuh"
#include "variate/reducers/tally.h"

namespace variate::cuda {

// The value of the crew's thread whose number differs in the bit `distance`. The whole crew calls
// it.
template <typename Form, typename T>
__device__ __forceinline__ T OfPartner(T own, uint32_t distance) {
  if constexpr (Form::kCrew > kWarpThreads) {
    __shared__ T of_threads[Form::kCrew];
    __syncthreads();
    of_threads[threadIdx.x] = own;
    __syncthreads();
    return of_threads[threadIdx.x ^ distance];
  } else {
    return __shfl_xor_sync(kWholeWarp, own, distance);
  }
}

template <typename Form, typename Sums>
__device__ __forceinline__ void MergeWithPartner(Sums& kept, const Sums& sent, uint32_t distance) {
  kept.Merge(Form::kNeeds, sent, [=](auto own) { return OfPartner<Form>(own, distance); });
}

// Adds up a piece in the order that `kTileColumns` describes. Lane v of `lanes` has the columns v,
// v + lanes, v + 2 lanes and v + 3 lanes, so that the first merges need no other lane.
template <typename Form>
class TileAdder {
  using Value = typename Form::Value;
  using Sums = Tally<Value>;
  static constexpr uint32_t kNeeds = Form::kNeeds;
  // A lane reads so many rows at once. Long columns make few pieces, so each needs more in flight.
  static constexpr int kLongRows = Form::kWide && sizeof(typename Form::Stored) == 4 ? 8 : 4;
  static constexpr int kRows = !IsCheap(kNeeds) ? 1 : Form::kShort ? Form::kRows : kLongRows;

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

  // The whole crew calls it, and the thread of rank 0 gets the state.
  __device__ __forceinline__ State Add(const Deal<Form>& deal) const {
    Sums sums = OfLanes<Form::kLanes * Form::kAcross / Form::kCrew>(deal.rank(), deal.team());
    for (uint32_t distance = Form::kCrew / 2; distance >= deal.across; distance /= 2) {
      MergeWithPartner<Form>(sums, sums, distance);
    }
    return Summarise(sums);
  }

  // The work of a lane that has read all its values.
  template <int kCount>
  __device__ __forceinline__ Sums OfLane(uint32_t lane, const Value (&values)[kCount]) const {
    Sums columns[kLaneColumns];
    AddValues<Form::kFull>(lane, lanes_, values, columns);
    return Fold(columns);
  }

  __device__ __forceinline__ State Summarise(const Sums& sums) const {
    return sums.Summarise(frame_, piece_.count);
  }

  __device__ __forceinline__ const TileFrame& frame() const { return frame_; }

 private:
  // The work of up to kCount lanes `lane`, `lane + step` and so on, merged as they would be.
  template <int kCount>
  __device__ __forceinline__ Sums OfLanes(uint32_t lane, uint32_t step) const {
    if constexpr (kCount == 1) {
      return OfLane(lane);
    } else {
      Sums sums;
      // A short piece has too few loads in flight otherwise.
      constexpr int kUnrolled = Form::kShort && IsCheap(kNeeds) ? 2 : 1;
#pragma unroll kUnrolled
      for (uint32_t half = 0; half < 2; ++half) {
        if (Form::kRagged && lane + half * step >= lanes_) break;
        sums.Merge(kNeeds, OfLanes<kCount / 2>(lane + half * step, 2 * step));
      }
      return sums;
    }
  }

  __device__ __forceinline__ Sums OfLane(uint32_t place) const {
    Sums columns[kLaneColumns];
    constexpr uint32_t kMany = kRows * kLaneColumns;
    if constexpr (kRows > 1 && !Form::kShort) {
      // All lanes leave the loop together, so that none waits for another's last loads.
#pragma unroll 1
      for (; (place | (kMany * kWarpThreads - 1)) < piece_.count; place += kMany * kWarpThreads) {
        AddRows<true, kRows>(place, kWarpThreads, columns);
      }
      if (lanes_ == kWarpThreads) {
        if (place < piece_.count) AddRows<false, kRows>(place, kWarpThreads, columns);
      } else if (Form::kRagged || Form::kLanes < kWarpThreads) {
        AddRows<false, 1>(place, lanes_, columns);
      }
    } else if constexpr (Form::kShort && kRows == Form::kRows) {
      AddRows<Form::kFull, kRows>(place, lanes_, columns);
    } else {
#pragma unroll 1
      for (; place < piece_.count; place += kMany * lanes_) {
        AddRows<Form::kFull, kRows>(place, lanes_, columns);
      }
    }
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
    AddValues<kInside>(first, step, values, columns);
  }

  template <bool kInside, int kCount>
  __device__ __forceinline__ void AddValues(uint32_t first, uint32_t step,
                                            const Value (&values)[kCount],
                                            Sums (&columns)[kLaneColumns]) const {
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const uint32_t place = first + i * step;
      const double other = kNeeds & kNeedCross ? piece_.OtherAt(place) : 0;
      if (kInside || place < piece_.count)
        columns[i % kLaneColumns].Add(frame_, values[i], place, other);
    }
  }

  const Piece<Form>& piece_;
  const uint32_t lanes_;
  TileFrame frame_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_TILE_ADDER_CUH_
