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

 public:
  // Only a short piece's last slot can lie past its end.
  static constexpr int kSureSlots = Form::kSlots - !Form::kFull;

  __device__ __forceinline__ TileAdder(const GridWork& work, const Piece<Form>& piece,
                                       uint32_t lanes)
      : piece_(piece), lanes_(lanes), frame_{.needs = kNeeds, .upper_tail = work.sweep.upper_tail} {
    if (piece.count == 0) return;
    if constexpr (kNeeds & kNeedSquares) {
      Value first[1];
      piece.template Read<1>(0, 0, first);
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

  // One thread adds up a whole piece of at most this length.
  static constexpr uint32_t kAloneLength = 2 * kLaneColumns;
  __device__ __forceinline__ State AddAlone() const {
    Value values[kAloneLength];
    piece_.template Read<0>(0, 1, values);
    Sums columns[kAloneLength];
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kAloneLength; ++i) {
      if (i < piece_.count) columns[i].Add(frame_, values[i], i);
    }
    return Summarise(Fold(columns));
  }

  // The work of a lane that has read all its values.
  template <int kCount>
  __device__ __forceinline__ Sums OfLane(uint32_t lane, const Value (&values)[kCount]) const {
    Sums columns[kLaneColumns];
    AddValues<kSureSlots>(lane, lanes_, values, columns);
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
      constexpr int kUnrolled =
          Form::kShort && Form::kSlots <= 2 * kLaneColumns && IsCheap(kNeeds) ? 2 : 1;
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
    if constexpr (!IsCheap(kNeeds)) {
#pragma unroll 1
      for (; place < piece_.count; place += kLaneColumns * lanes_) {
        AddSome<0, kLaneColumns>(place, lanes_, columns);
      }
    } else if constexpr (Form::kShort) {
      AddSome<kSureSlots, Form::kSlots>(place, lanes_, columns);
    } else if (lanes_ < kWarpThreads) {
      AddSome<0, kLaneColumns>(place, lanes_, columns);
    } else {
      // Long columns make few pieces, so each needs more loads in flight.
      constexpr int kMany = Form::kWide && sizeof(typename Form::Stored) == 4 ? 32 : 16;
      // All lanes leave the loop together, so that none waits for another's last loads.
#pragma unroll 1
      for (; (place | (kMany * kWarpThreads - 1)) < piece_.count; place += kMany * kWarpThreads) {
        AddSome<kMany, kMany>(place, kWarpThreads, columns);
      }
      if (place < piece_.count) AddSome<1, kMany>(place, kWarpThreads, columns);
    }
    return Fold(columns);
  }

  template <int kCount>
  __device__ __forceinline__ static Sums Fold(Sums (&columns)[kCount]) {
    VARIATE_UNROLL
    for (int half = kCount / 2; half > 0; half /= 2) {
      VARIATE_UNROLL
      for (int i = 0; i < half; ++i) columns[i].Merge(kNeeds, columns[half + i]);
    }
    return columns[0];
  }

  // As in `Piece::Read`.
  template <int kSure, int kCount>
  __device__ __forceinline__ void AddSome(uint32_t first, uint32_t step,
                                          Sums (&columns)[kLaneColumns]) const {
    Value values[kCount];
    piece_.template Read<kSure>(first, step, values);
    AddValues<kSure>(first, step, values, columns);
  }

  template <int kSure, int kCount>
  __device__ __forceinline__ void AddValues(uint32_t first, uint32_t step,
                                            const Value (&values)[kCount],
                                            Sums (&columns)[kLaneColumns]) const {
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const uint32_t place = first + i * step;
      const double other = kNeeds & kNeedCross ? piece_.OtherAt(place) : 0;
      if (i < kSure || place < piece_.count)
        columns[i % kLaneColumns].Add(frame_, values[i], place, other);
    }
  }

  const Piece<Form>& piece_;
  const uint32_t lanes_;
  TileFrame frame_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_TILE_ADDER_CUH_
