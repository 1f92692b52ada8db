// Finds a piece of a sweep and reads its values, through the transform if there is one.
//
// Only NVRTC compiles this file. A kernel's `Form` is what `SweepSource` writes:
//
//   Stored, Value              The type before and after the transform.
//   kNeeds, kStatistics        Bits of `Need`s, and of the statistics that the device finishes.
//   kLanes                     `LanesFor` a piece.
//   kShort, kSlots, kFull      Whether a lane reads its values all at once, how many they are, and
//                              whether every lane has as many.
//   kCrew, kAcross, kRounds    As in `Crew`.
//   kWide, kRagged             Whether there may be several columns, and offsets.
//   kReads, kTransforms        Whether there are stored values, and a transform.
//   kLone                      Whether the launch has one work, which is then read as constants.
//                              Shared launches are small, and do without the fastest paths.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_PIECE_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_PIECE_CUH_

#include "kernels/cuda/program/bit_cast.cuh"
#include "kernels/cuda/sweep/grid_work.h"
#include "kernels/cuda/warp.cuh"
#include "kernels/program/operations.h"

namespace variate::cuda {

using program::FromBits;
using program::ToBits;

// What the code that `EmitRun` writes stands on. A failure sets a flag and goes on, since a branch
// would keep the next values' loads from starting.
template <typename Value>
struct TransformRun {
  struct {
    uint64_t parameters[kTransformParameters];
    const BoundInput* inputs;
    Value* outputs[1];
  } bindings;
  // Whether it only asks the cache for its inputs.
  bool prefetches = false;
  bool failed = false;
  FailedRun cause = {};
};

template <typename Value>
__device__ __forceinline__ void Fail(TransformRun<Value>& work, int, const FailedRun& cause) {
  if (!work.failed) work.cause = cause;
  work.failed = true;
}

template <typename T, typename Value>
__device__ __forceinline__ T Input(const TransformRun<Value>& work, int input, int64_t index) {
  // A plain load, since the compiler shares those. Even an empty array's memory has room for it.
  const T* values = static_cast<const T*>(work.bindings.inputs[input].values);
  __builtin_assume(__isGlobal(values));
  values += work.failed ? 0 : index;
  if (!work.prefetches) return *values;
  asm volatile("prefetch.global.L1 [%0];" ::"l"(values));
  return 0;
}

template <typename Value, int, typename T>
__device__ __forceinline__ void Output(Value* to, int, const T* value) {
  *to = *value;
}

__device__ __forceinline__ uint32_t WarpOfGrid() {
  return blockIdx.x * kBlockWarps + threadIdx.x / kWarpThreads;
}

// For a covariance, whose one kernel serves all types.
__device__ __forceinline__ double ReadAsDouble(const Operand& operand, uint64_t at) {
  const auto read = [&](auto zero) {
    return static_cast<double>(__ldg(static_cast<const decltype(zero)*>(operand.values) + at));
  };
  const uint32_t dtype = operand.dtype;
  return dtype == 1   ? read(float{})
         : dtype == 2 ? read(double{})
         : dtype == 3 ? read(int32_t{})
         : dtype == 4 ? read(int64_t{})
         : dtype == 5 ? read(uint32_t{})
                      : read(uint64_t{});
}

template <typename Form>
class Piece {
 public:
  using Stored = typename Form::Stored;
  using Value = typename Form::Value;

  // It is a whole segment if `whole`. Past the last piece, and for a segment that another launch
  // takes, it is not `wanted`, and is empty unless the form is short.
  __device__ __forceinline__ Piece(const GridWork& work, uint32_t number, bool whole = false)
      : work_(work) {
    const SweepWork& sweep = work.sweep;
    wanted = number < work.pieces;
    number = min(number, work.pieces - 1);
    const auto columns = Form::kWide ? static_cast<uint32_t>(sweep.region.columns) : 1;
    const uint32_t unit = number / columns;
    uint32_t tile = 0;
    segment_ = unit;
    const bool is_listed = Form::kRagged && unit < work.long_tiles;
    if (is_listed) {
      uint32_t found = whole ? unit : 0;
      for (uint32_t left = whole ? 1 : work.long_count; left > 1; left -= left / 2) {
        if (work.FirstTileOf(found + left / 2) <= unit) found += left / 2;
      }
      segment_ = work.SegmentOf(found);
      if (!whole) tile = unit - work.FirstTileOf(found);
    } else if (Form::kRagged && work.long_count > 0) {
      segment_ -= work.long_tiles;
      is_extra = true;
    } else if (!Form::kShort && Form::kLanes == kWarpThreads && !whole && work.tiles > 1) {
      segment_ = unit / work.tiles;
      tile = unit % work.tiles;
    }
    uint32_t length = Form::kFull ? Form::kLanes * Form::kSlots : sweep.length;
    start_ = segment_ * length;
    if (Form::kRagged && sweep.offsets != nullptr) {
      start_ = sweep.StartOf(segment_);
      length = sweep.StartOf(segment_ + 1) - start_;
      wanted &= is_listed || length <= kTileSize;
    }
    place_ = tile * kTileSize;
    const uint32_t left = length - place_;
    count = !wanted && !Form::kShort ? 0 : whole || Form::kShort ? left : min(left, kTileSize);
    result = segment_ * columns + number % columns;
    if constexpr (Form::kWide) {
      column_ = sweep.windows ? sweep.windows[result].column
                              : sweep.region.first_column + number % columns;
      width_ = sweep.operand.width;
    }
    stored_ = FirstStored();
  }

  // A segment of one column and one tile, whose bounds are known.
  __device__ __forceinline__ Piece(const GridWork& work, uint32_t segment, uint32_t start,
                                   uint32_t length)
      : wanted(true),
        count(length),
        result(segment),
        work_(work),
        segment_(segment),
        start_(start) {
    stored_ = FirstStored();
  }

  // The values at `first`, `first + step` and so on. After the first kSure, places may lie past the
  // end, and their values mean nothing.
  template <int kSure, int kCount>
  __device__ __forceinline__ void Read(uint32_t first, uint32_t step,
                                       Value (&values)[kCount]) const {
    if (TryRead<kSure>(first, step, values)) return;
#pragma unroll 1
    for (int i = 0; i < kCount && first + i * step < count; ++i) Report(first + i * step);
  }

  // The same with no branch. If the transform fails it returns false, and reports nothing.
  template <int kSure, int kCount>
  __device__ __forceinline__ bool TryRead(uint32_t first, uint32_t step,
                                          Value (&values)[kCount]) const {
    bool failed = false;
    VARIATE_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const bool inside = i < kSure || first + i * step < count;
      const Stored x = inside ? Load(first, i * step) : 0;
      failed |= Transform(x, first + i * step, values[i]).failed && inside;
    }
    return !failed;
  }

  // For a caller that has loaded the value at `place` itself.
  __device__ __forceinline__ TransformRun<Value> Transform(Stored x, uint32_t place, Value& value,
                                                           bool prefetches = false) const {
    TransformRun<Value> run = {{{ToBits(x)}, work_.inputs, {&value}}, prefetches};
    if constexpr (Form::kTransforms) {
      work_.sweep.Locate(Form::kCoordinates, segment_, start_, place_ + place, column_,
                         run.bindings.parameters);
      Form::Transform(run, 0);
    } else {
      value = x;
    }
    return run;
  }

  // Of what the transform reads at the first place.
  __device__ __forceinline__ void Prefetch() const {
    Value ignored;
    Transform(0, 0, ignored, /*prefetches=*/true);
  }

  // Raises the alarm if the transform fails there. The lowest index stays, but its cause is sure to
  // stay too only if the kernel runs again.
  __device__ __forceinline__ void Report(uint32_t place) const {
    Value ignored;
    const TransformRun<Value> run = Transform(Load(place, 0), place, ignored);
    const uint64_t index = run.bindings.parameters[kIndexParameter];
    if (!run.failed || index > *static_cast<volatile uint64_t*>(&work_.failure->index)) return;
    atomicMin(reinterpret_cast<unsigned long long*>(&work_.failure->index), index);
    work_.failure->cause = run.cause;
    work_.alarms->failed = 1;
  }

  __device__ __forceinline__ double OtherAt(uint32_t place) const {
    const Operand& other = work_.sweep.other;
    return ReadAsDouble(other,
                        SampleAt(min(place, count - 1)) * other.width + column_ % other.width);
  }

  bool wanted = false;
  // Whether it is a short segment in a launch of long ones.
  bool is_extra = false;
  uint32_t count = 0;
  // Its place among the step's results.
  uint32_t result = 0;

 private:
  __device__ __forceinline__ uint64_t SampleAt(uint32_t place) const {
    return uint64_t{start_} + place_ + place;
  }

  __device__ __forceinline__ const Stored* FirstStored() const {
    return static_cast<const Stored*>(work_.sweep.operand.values) + SampleAt(0) * width_ + column_;
  }

  // The place is `first + more`. Kept apart, a constant `more` goes into the load's instruction.
  __device__ __forceinline__ Stored Load(uint32_t first, uint32_t more) const {
    if constexpr (Form::kNeeds & kNeedCross) {
      const SweepWork& sweep = work_.sweep;
      return ReadAsDouble(sweep.operand,
                          SampleAt(first + more) * width_ + column_ / sweep.other.width);
    } else if constexpr (Form::kReads) {
      return __ldg(stored_ + uint64_t{first} * width_ + uint64_t{more} * width_);
    } else {
      return 0;
    }
  }

  const GridWork& work_;
  uint32_t segment_ = 0;
  // Of the segment in the region, and of the piece in the segment.
  uint32_t start_ = 0;
  uint32_t place_ = 0;
  uint64_t column_ = 0;
  uint32_t width_ = 1;
  const Stored* stored_ = nullptr;
};

// The whole warp calls it.
__device__ __forceinline__ uint32_t GreatestInWarp(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  VARIATE_UNROLL
  for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
    value = max(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
#endif
}

// How the threads of a crew share pieces: `across` pieces side by side, each with a team. A piece's
// tile is as wide as `lanes` lanes would hold.
template <typename Form>
struct Deal {
  // A whole warp takes one piece.
  Deal() = default;

  // For the crew's pieces from `first` on.
  __device__ __forceinline__ Deal(const GridWork& work, uint32_t first) {
    if constexpr (Form::kRagged) {
      lanes = LanesFor(GreatestInWarp(
          Lane() < work.pieces_per_crew ? Piece<Form>(work, first + Lane()).count : 0));
      across = min(max(kWarpThreads / lanes, Form::kAcross), work.pieces_per_crew);
      lanes = max(lanes, team());
    } else {
      across = Form::kAcross;
    }
  }

  __device__ __forceinline__ static uint32_t FirstPiece(const GridWork& work) {
    return (Form::kCrew == kWarpThreads ? WarpOfGrid() : blockIdx.x) * work.pieces_per_crew;
  }

  __device__ __forceinline__ uint32_t piece() const { return threadIdx.x & (across - 1); }
  __device__ __forceinline__ uint32_t rank() const {
    return threadIdx.x % Form::kCrew >> (__ffs(across) - 1);
  }
  __device__ __forceinline__ uint32_t team() const { return Form::kCrew >> (__ffs(across) - 1); }

  uint32_t lanes = Form::kLanes;
  uint32_t across = 1;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_PIECE_CUH_
