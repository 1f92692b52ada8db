// Adds up short ragged segments from a copy in shared memory, where few lanes can take a segment
// without scattering the loads. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_STAGED_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_STAGED_CUH_

#include "kernels/cuda/sweep/states.cuh"
#include "kernels/cuda/sweep/tile_adder.cuh"

namespace variate::cuda {

// A lane adds up at most so many values of a copy.
inline constexpr uint32_t kLaneShare = 32;
inline constexpr uint32_t kStagedValues = kLaneShare * kWarpThreads;
inline constexpr uint32_t kStagedLength = 2 * kTileColumns;

// A warp asks the cache for what one needs that starts a microsecond or two later.
inline constexpr uint32_t kWarpsAhead = 2048;

using Chunk = uint4;

__device__ __forceinline__ void Prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Copies `count` chunks, which are at most kMost. The whole warp calls it.
template <uint32_t kMost>
__device__ __forceinline__ void Stage(const Chunk* from, Chunk* to, uint32_t count) {
  from += Lane();
  to += Lane();
  __syncwarp();
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kMost; i += kWarpThreads) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.lt.u32 p, %2, %3; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::
            "r"(static_cast<uint32_t>(__cvta_generic_to_shared(to + i))),
        "l"(from + i), "r"(i + Lane()), "r"(count)
        : "memory");
#else
    if (i + Lane() < count) to[i] = __ldg(from + i);
#endif
  }
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncwarp();
}

// One lane's share of a segment: every `team`th column. The lanes' columns are rotated so that each
// lane reads from a bank of its own, which changes no bit of a cheap tally.
template <typename Form>
class StagedShare {
  using Stored = typename Form::Stored;
  using Value = typename Form::Value;
  using Sums = Tally<Value>;

 public:
  // The segment's values start `start` bytes into `stages`.
  __device__ __forceinline__ StagedShare(const Piece<Form>& piece, const TileFrame& frame,
                                         const void* stages, uint32_t start, uint32_t team)
      : piece_(piece),
        frame_(frame),
        values_(static_cast<const char*>(stages) + start),
        turn_(Lane() * kSize - start),
        step_(team * kSize) {}

  // The segment lies within `team * kColumns` columns, and kRows rows.
  template <uint32_t kColumns, uint32_t kRows>
  __device__ __forceinline__ Sums Add() {
    Sums sums;
    sums.Merge(Form::kNeeds, Add<kColumns, kRows, 1>(turn_));
    return sums;
  }

  __device__ __forceinline__ void ReportFailures() const {
#pragma unroll 1
    for (uint32_t at = turn_ & (step_ - 1); may_have_failed_ && at < piece_.count * kSize;
         at += step_) {
      piece_.Report(at / kSize);
    }
  }

 private:
  // Places are kept in bytes, which saves an instruction in nine.
  static constexpr uint32_t kSize = sizeof(Stored);

  // Of every kEvery-th of the lane's columns.
  template <uint32_t kColumns, uint32_t kRows, uint32_t kEvery>
  __device__ __forceinline__ Sums Add(uint32_t column) {
    Sums sums;
    if constexpr (kEvery < kColumns) {
      sums = Add<kColumns, kRows, 2 * kEvery>(column);
      sums.Merge(Form::kNeeds, Add<kColumns, kRows, 2 * kEvery>(column + kEvery * step_));
    } else {
      // Adding to -0 takes no instruction. The empty tally at the root gives a zero its sign.
      sums.column.sum = -0.0;
      VARIATE_UNROLL
      for (uint32_t row = 0; row < kRows; ++row) {
        AddValue((column & (step_ * kColumns - 1)) + row * kTileColumns * kSize, sums);
      }
    }
    return sums;
  }

  __device__ __forceinline__ void AddValue(uint32_t at, Sums& sums) {
    const bool inside = at < piece_.count * kSize;
    const Stored x = Form::kReads ? *reinterpret_cast<const Stored*>(values_ + at) : 0;
    Value value;
    may_have_failed_ |= piece_.Transform(x, inside ? at / kSize : 0, value).failed;
    if constexpr (Form::kNeeds == kNeedSum && sizeof(Value) == 4) {
      // The empty statement keeps the compiler from choosing after it has widened.
      auto bits = inside ? BitCast<uint32_t>(value) : 0;
      asm("" : "+r"(bits));
      sums.Add(frame_, BitCast<Value>(bits), at / kSize);
    } else if (inside) {
      sums.Add(frame_, value, at / kSize);
    }
  }

  const Piece<Form>& piece_;
  const TileFrame& frame_;
  const char* values_;
  const uint32_t turn_;
  const uint32_t step_;
  bool may_have_failed_ = false;
};

// Bit i of `segments` stands for segment `first + i`. It finishes the short ones, and returns the
// others. The whole warp calls it.
template <typename Form>
__device__ __forceinline__ uint32_t AddStaged(const GridWork& work, uint32_t first,
                                              uint32_t segments) {
  using Stored = typename Form::Stored;
  constexpr uint32_t kPerChunk = sizeof(Chunk) / sizeof(Stored);
  // Lanes read past a segment's end, and ignore what they find.
  __shared__ Chunk stages[kBlockWarps][(kStagedValues + kStagedLength) / kPerChunk];
  const uint32_t warp = threadIdx.x / kWarpThreads;
  const auto address = reinterpret_cast<uint64_t>(work.sweep.operand.values);
  const auto* chunks = reinterpret_cast<const Chunk*>(address - address % sizeof(Chunk));
  const uint32_t skew = address % sizeof(Chunk) / sizeof(Stored);

  const bool has_one = segments >> Lane() & 1;
  const uint32_t start = work.sweep.StartOf(first + (has_one ? Lane() : 0));
  const uint32_t count = work.sweep.StartOf(first + (has_one ? Lane() + 1 : 0)) - start;
  const Piece<Form> own(work, first + (has_one ? Lane() : 0), start, count);
  // What the transform reads then comes with the offsets, and not after the values.
  own.Prefetch();
  if (const uint32_t ahead = first + Lane() + kWarpsAhead * work.pieces_per_crew;
      has_one && ahead < work.pieces) {
    Prefetch(work.sweep.offsets + work.sweep.region.first_segment + ahead);
  }
  const bool is_short = has_one && count <= kStagedLength;
  const uint32_t short_ones = __ballot_sync(kWholeWarp, is_short);
  if (short_ones != segments && work.pieces_per_crew > 2) {
    // The warp takes the longer ones in turn, each with too few loads to wait for.
    const uint32_t end = GreatestInWarp(start + count);
    VARIATE_UNROLL
    for (uint32_t i = 0; i < 2; ++i) {
      const uint32_t at =
          __shfl_sync(kWholeWarp, start, 0) + i * kStagedValues + Lane() * kLaneShare;
      if (Form::kReads && at < end) Prefetch(chunks + at / kPerChunk);
    }
  }
  if (!__any_sync(kWholeWarp, is_short && count > TileAdder<Form>::kAloneLength)) {
    if (const uint32_t ahead = start + kWarpsAhead * kWarpThreads * work.sweep.length;
        Form::kReads && ahead < work.sweep.region.samples) {
      Prefetch(static_cast<const Stored*>(work.sweep.operand.values) + ahead);
    }
    // These lie so close together that they need no copy.
    if (is_short) WriteStatistics<Form>(work, own.result, TileAdder<Form>(work, own, 1).AddAlone());
    return segments & ~short_ones;
  }
#pragma unroll 1
  for (uint32_t left = short_ones; left != 0;) {
    // It takes the next segments that fit the stage, with as few lanes each as the longest needs.
    const uint32_t next = __ffs(left) - 1;
    const uint32_t first_chunk = (__shfl_sync(kWholeWarp, start, next) + skew) / kPerChunk;
    const uint32_t origin = first_chunk * kPerChunk - skew;
    const bool fits = (left >> Lane() & 1) && start + count - origin <= kStagedValues;
    const uint32_t longest = GreatestInWarp(fits ? max(count, 1) : 0);
    const uint32_t doublings = 32 - __clz((longest - 1) / kLaneShare);
    const uint32_t team = 1 << doublings;
    const bool is_taken = fits && Lane() - next < kWarpThreads >> doublings;
    if constexpr (Form::kReads) {
      const uint32_t values = GreatestInWarp(is_taken ? start + count - origin : 0);
      Stage<kStagedValues / kPerChunk>(chunks + first_chunk, stages[warp],
                                       (values + kPerChunk - 1) / kPerChunk);
    }
    const uint32_t taken = __ballot_sync(kWholeWarp, is_taken);
    left &= ~taken;

    // A team that has no segment adds up the first again.
    const bool has_own = taken >> next >> (Lane() >> doublings) & 1;
    const uint32_t owner = next + (has_own ? Lane() >> doublings : 0);
    const Piece<Form> piece(work, first + owner, __shfl_sync(kWholeWarp, start, owner),
                            __shfl_sync(kWholeWarp, count, owner));
    const TileAdder<Form> adder(work, piece, kWarpThreads);
    const uint32_t staged_at = warp * sizeof(stages[0]) + (start - origin) * sizeof(Stored);
    StagedShare<Form> share(piece, adder.frame(), stages, __shfl_sync(kWholeWarp, staged_at, owner),
                            team);
    auto sums = longest <= kTileColumns ? share.template Add<kLaneShare, 1>()
                                        : share.template Add<kLaneShare / 2, 2>();
    share.ReportFailures();
#pragma unroll 1
    for (uint32_t distance = team / 2; distance > 0; distance /= 2) {
      MergeWithPartner<Form>(sums, sums, distance);
    }
    if (has_own && (Lane() & (team - 1)) == 0) {
      WriteStatistics<Form>(work, piece.result, adder.Summarise(sums));
    }
  }
  return segments & ~short_ones;
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_STAGED_CUH_
