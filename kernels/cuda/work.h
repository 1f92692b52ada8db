// What the host tells a kernel. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_WORK_H_
#define VARIATE_KERNELS_CUDA_WORK_H_

#include "kernels/cuda/block_shape.h"
#include "kernels/job/packed_sampler.h"
#include "variate/reducers/binning.h"
#include "variate/reducers/column.h"
#include "variate/reducers/summary.h"

namespace variate::cuda {

// A warp takes a *span* of a slice at a time: a tile of a reduction, or a multiple of kMinSpan
// values.
inline constexpr uint32_t kMinSpan = 512;

// Blocks of a long slice reduce more tiles, which spreads the cost of starting and merging.
inline constexpr uint32_t kMaxBlockTiles = 4 * kBlockWarps;
inline constexpr uint32_t kLongSlice = 1 << 27;
VARIATE_INLINE uint32_t TilesPerBlock(uint64_t count) {
  return count < kLongSlice ? kBlockWarps : kMaxBlockTiles;
}

// Kernels count a slice's samples from the multiple of kAlignedSamples at or below its offset, so
// that each thread gets whole Philox blocks. Such a count is a *place*.
inline constexpr uint32_t kAlignedSamples = 4;

// Histograms of up to this many slots are counted in shared memory.
inline constexpr uint32_t kSharedSlots = 1536;

// All pointers in this file are valid on the device.
struct PlanRecord {
  PackedSampler sampler;
  const uint32_t* cells;
  const void* thresholds;
  Binning binning;
  Wanted wanted;
  bool reduces;
};

struct SliceRecord {
  union {
    uint64_t seed;
    // For a slice of an array, whose `offset` is 0.
    const void* elements;
  };
  uint64_t offset;
  // The values, or a `Summary` for each of the slice's blocks.
  void* output;
  uint32_t subsequence;
  uint32_t count;
  uint32_t first_block;
  // Indices into `Work::plans` and `Work::counts`.
  uint32_t plan;
  uint32_t first_slot;
};

// The argument of one launch of one sampler's kernel.
struct Work {
  // In the order of their blocks. A lone slice comes in `only_slice` and `only_plan` instead, which
  // saves a copy to the device.
  const SliceRecord* slices;
  const PlanRecord* plans;
  uint32_t slice_count;
  // For slices of values.
  uint32_t span;

  // The histograms' slots, zeroed.
  uint32_t* counts;
  SliceRecord only_slice;
  PlanRecord only_plan;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_WORK_H_
