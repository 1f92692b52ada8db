// What the host tells a sweep's kernel. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_GRID_WORK_H_
#define VARIATE_KERNELS_CUDA_SWEEP_GRID_WORK_H_

#include "kernels/cuda/block_shape.h"
#include "kernels/job/bindings.h"
#include "kernels/reduce/sweep_work.h"

namespace variate::cuda {

// A lane holds four of a tile's columns, so a short tile needs fewer lanes than a warp.
inline constexpr uint32_t kLaneColumns = kTileColumns / kWarpThreads;
VARIATE_INLINE constexpr uint32_t LanesFor(uint64_t length) {
  uint32_t lanes = 1;
  while (lanes < kWarpThreads && lanes * kLaneColumns < length) lanes *= 2;
  return lanes;
}

// Whether a tally of these `Need`s takes so few instructions that the loads set the pace.
VARIATE_INLINE constexpr bool IsCheap(uint32_t needs) {
  return (needs & ~(kSummaryNeeds | kNeedTail)) == 0;
}

// One lane merges so many states, and one warp so many.
inline constexpr uint32_t kLaneStates = 8;
inline constexpr uint32_t kMergedStates = kLaneStates * kWarpThreads;

// A segment of more than a tile finds a quantile with a whole block of this size.
inline constexpr uint32_t kSelectThreads = 1024;

// In the device's memory. It starts with all bits set.
struct Failure {
  uint64_t index;
  FailedRun cause;
};

// In pinned memory.
struct Alarms {
  uint32_t failed;
  uint32_t overflowed;
};

// A kernel goes over *pieces*: each column of each tile, or of each whole segment. The columns of
// one tile are consecutive pieces.
struct GridWork {
  // Of one of `long_segments`, within the region.
  VARIATE_INLINE uint32_t SegmentOf(uint32_t listed) const {
    return static_cast<uint32_t>(long_segments[listed].segment - sweep.region.first_segment);
  }
  VARIATE_INLINE uint32_t FirstTileOf(uint32_t listed) const {
    return static_cast<uint32_t>(long_segments[listed].first_tile) - tiles_before;
  }

  SweepWork sweep;
  // With offsets, a kernel takes the tiles of these. Any pieces after those are all the segments,
  // of which it takes the others.
  const Stretch* long_segments;
  uint32_t long_count;
  uint32_t long_tiles;
  // The low bits of the first one's `first_tile`.
  uint32_t tiles_before;
  // Of each segment, or at least those of the longest.
  uint32_t tiles;
  uint32_t pieces;
  // A *crew* is a warp, or a block if the kernel adds up columns of some length.
  uint32_t pieces_per_crew;
  // One for each piece, if they have to be merged.
  State* tile_states;
  // For merging: how many tiles each state already covers.
  uint32_t merged;

  Failure* failure;
  Alarms* alarms;
  BoundInput inputs[program::kMaxInputs];
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_GRID_WORK_H_
