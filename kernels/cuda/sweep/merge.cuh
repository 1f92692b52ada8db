// The kernel that merges the states of a segment's tiles. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_MERGE_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_MERGE_CUH_

#include "kernels/cuda/sweep/piece.cuh"
#include "kernels/cuda/sweep/states.cuh"

namespace variate::cuda {

// The tree over the states `first`, `first + step` and so on, as far as they lie before `end`.
template <typename Form, uint32_t kCount>
__device__ __forceinline__ State MergeSome(const State* states, uint32_t first, uint32_t step,
                                           uint32_t end) {
  if constexpr (kCount == 1) {
    State state;
    if (first < end) CopyNeeded<Form>(states[first], state);
    return state;
  } else {
    return Merge(MergeSome<Form, kCount / 2>(states, first, step, end),
                 MergeSome<Form, kCount / 2>(states, first + kCount / 2 * step, step, end),
                 Form::kNeeds);
  }
}

// A team merges up to kMergedStates of one result's states into the first, in the tree of `Tree`.
// Its `pieces` are those of teams: each column of each such group of each segment.
template <typename Form>
__device__ __forceinline__ void MergeTiles(const GridWork& work) {
  const uint32_t first_piece = WarpOfGrid() * work.pieces_per_crew;
  if (first_piece >= work.pieces) return;
  const uint32_t rank = Lane() / work.pieces_per_crew;
  const bool is_piece = first_piece + Lane() % work.pieces_per_crew < work.pieces;
  const uint32_t number = first_piece + (is_piece ? Lane() % work.pieces_per_crew : 0);
  const SweepWork& sweep = work.sweep;
  const auto columns = static_cast<uint32_t>(sweep.region.columns);
  const uint32_t span = work.merged * kMergedStates;
  const uint32_t groups = (work.tiles - 1) / span + 1;
  uint32_t segment = number / columns / groups;
  uint32_t first_tile = segment * work.tiles;
  uint32_t tiles = work.tiles;
  if (work.long_count > 0) {
    first_tile = work.FirstTileOf(segment);
    segment = work.SegmentOf(segment);
    tiles = (sweep.StartOf(segment + 1) - sweep.StartOf(segment) - 1) / kTileSize + 1;
  }
  const uint32_t first = number / columns % groups * span;
  // A segment with no more tiles than `merged` is finished.
  const uint32_t left = is_piece && tiles > max(work.merged, first) ? min(tiles - first, span) : 0;
  State* states = work.tile_states + uint64_t{first_tile + first} * columns + number % columns;
  const uint32_t own = min(rank * kLaneStates * work.merged, left);
  State state =
      MergeSome<Form, kLaneStates>(states, own * columns, work.merged * columns, left * columns);
#pragma unroll 1
  for (uint32_t distance = work.pieces_per_crew; distance < kWarpThreads; distance *= 2) {
    State next;
    CopyNeeded<Form>(state, next,
                     [=](auto own) { return __shfl_xor_sync(kWholeWarp, own, distance); });
    state = Merge(state, next, Form::kNeeds);
  }
  if (rank != 0 || left == 0) return;
  if (tiles <= span) {
    Finish<Form>(work, segment * columns + number % columns, state);
  } else {
    CopyNeeded<Form>(state, *states);
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_MERGE_CUH_
