// The kernel that finds a quantile of each whole segment. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_SELECT_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_SELECT_CUH_

#include "kernels/cuda/sweep/piece.cuh"
#include "variate/reducers/evaluate.h"

namespace variate::cuda {

// How the keys lie on the two sides of one. That one itself counts as below.
template <typename Key>
struct Split {
  __device__ __forceinline__ void Merge(const Split& other) {
    below += other.below;
    greatest_below = Max(greatest_below, other.greatest_below);
    least_above = Min(least_above, other.least_above);
  }

  // Among the lanes that are multiples of `across` apart.
  __device__ __forceinline__ void Share(uint32_t across) {
    for (uint32_t distance = kWarpThreads / 2; distance >= across; distance /= 2) {
      Merge({__shfl_xor_sync(kWholeWarp, below, distance),
             __shfl_xor_sync(kWholeWarp, greatest_below, distance),
             __shfl_xor_sync(kWholeWarp, least_above, distance)});
    }
  }

  uint32_t below;
  Key greatest_below;
  Key least_above;
};

// The threads that share a segment: some lanes of a warp, or a block of kSelectThreads.
struct Team {
  uint32_t rank;
  uint32_t size;
  uint32_t across;
};

// The whole warp calls it, or the whole block.
template <typename Form, typename Key>
__device__ __forceinline__ Split<Key> SplitAt(const Piece<Form>& piece, Team team, Key middle) {
  constexpr int kAtOnce = 4;
  Split<Key> split = {0, 0, ~Key{0}};
  const auto add = [&]<int kSure>(uint32_t first) {
    typename Form::Value values[kAtOnce];
    piece.template Read<kSure>(first, team.size, values);
    VARIATE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      const Key key = OrderKey(values[i]);
      const bool below = key <= middle;
      if (i < kSure || first + i * team.size < piece.count) {
        split.Merge({below, below ? key : 0, below ? ~Key{0} : key});
      }
    }
  };
  uint32_t first = team.rank;
#pragma unroll 1
  for (; first + (kAtOnce - 1) * team.size < piece.count; first += kAtOnce * team.size) {
    add.template operator()<kAtOnce>(first);
  }
  if (first < piece.count) add.template operator()<1>(first);
  split.Share(team.across);
  if (team.size > kWarpThreads) {
    __shared__ Split<Key> of_warps[kSelectThreads / kWarpThreads];
    __syncthreads();
    if (Lane() == 0) of_warps[threadIdx.x / kWarpThreads] = split;
    __syncthreads();
    split = of_warps[Lane()];
    split.Share(1);
  }
  return split;
}

// Halves the range of keys, and moves its ends to keys that occur, until one is left.
template <typename Form>
__device__ __forceinline__ void SelectIn(const GridWork& work, const Piece<Form>& piece,
                                         Team team) {
  using Value = typename Form::Value;
  using Key = UintOf<Value>;
  const Quantile quantile(work.sweep.probability, max(piece.count, 1));
  const Split<Key> at_zero = SplitAt(piece, team, Key{0});
  Key low = at_zero.below > 0 ? 0 : at_zero.least_above;
  Key high = SplitAt(piece, team, ~Key{0}).greatest_below;
  const auto value_of = [](Key key) { return static_cast<double>(FromOrderKey<Value>(key)); };
  const bool is_nan = piece.count == 0 || !(value_of(low) <= value_of(high));
  // The key of the next rank, if it differs.
  Key next = 0;
  while (__any_sync(kWholeWarp, !is_nan && low < high)) {
    const Split<Key> split = SplitAt(piece, team, static_cast<Key>(low + (high - low) / 2));
    if (low >= high) continue;
    if (split.below == quantile.rank + 1) next = split.least_above;
    if (split.below > quantile.rank) {
      high = split.greatest_below;
    } else {
      low = split.least_above;
    }
  }
  if (team.rank != 0 || !piece.wanted) return;
  work.sweep.words[piece.result] =
      is_nan ? Format<double>::kNanBits
             : CanonicalBits(quantile.Between(value_of(low), value_of(Max(low, next))));
}

template <typename Form>
__device__ __forceinline__ void SelectQuantiles(const GridWork& work) {
  if (blockDim.x == kSelectThreads) {
    if (blockIdx.x >= work.pieces) return;
    return SelectIn(work, Piece<Form>(work, blockIdx.x, /*whole=*/true),
                    {threadIdx.x, kSelectThreads, 1});
  }
  const uint32_t first = Deal<Form>::FirstPiece(work);
  if (first >= work.pieces) return;
  const Deal<Form> deal(work, first);
#pragma unroll 1
  for (uint32_t i = deal.piece(); i < work.pieces_per_crew; i += deal.across) {
    SelectIn(work, Piece<Form>(work, first + i), {deal.rank(), deal.team(), deal.across});
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_SELECT_CUH_
