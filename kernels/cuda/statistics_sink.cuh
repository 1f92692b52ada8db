// Reduces a slice's samples: a warp for each tile, and one summary for each block.
#ifndef VARIATE_KERNELS_CUDA_STATISTICS_SINK_CUH_
#define VARIATE_KERNELS_CUDA_STATISTICS_SINK_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/work.h"
#include "variate/reducers/column.h"

namespace variate::cuda {

struct SharedStatistics {
  // Not `Summary`s, since shared memory may have no constructor.
  alignas(Summary) unsigned char tiles[kMaxBlockTiles * sizeof(Summary)];
  uint32_t counts[kSharedSlots];
};

template <typename T>
__device__ __forceinline__ T FromPartner(T value, int distance) {
  return __shfl_xor_sync(kWholeWarp, value, distance);
}

// One lane's four columns of a tile.
template <typename Samples>
class LaneColumns {
  using T = typename Samples::Value;
  static constexpr int kColumns = kTileColumns / kWarpThreads;

 public:
  // `counts(i)` says whether the lane's sample i belongs to the tile.
  __device__ __forceinline__ void Add(Samples& samples, double pivot, Wanted wanted, auto counts) {
    if (wanted.sums) {
      VARIATE_UNROLL
      for (int i = 0; i < Samples::kShare; ++i) {
        if (counts(i)) columns_[i % kColumns].Add(samples[i], pivot);
      }
    }
    if (wanted.extremes) {
      VARIATE_UNROLL
      for (int i = 0; i < Samples::kShare; ++i) {
        if (counts(i)) extremes_.Add(OrderKey(samples[i]));
      }
    }
  }

  // Merges the warp's columns, the farthest apart first.
  __device__ __forceinline__ Summary Summarise(uint32_t count, double pivot) {
    if constexpr (Samples::kGroup == 2) Fold(2);
#pragma unroll 1
    for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
      VARIATE_UNROLL
      for (int i = 0; i < Samples::kGroup; ++i) {
        const Column<T>& own = columns_[i];
        columns_[i].Merge({FromPartner(own.sum, distance),
                           own.kHalves ? FromPartner(own.high_sum, distance) : 0,
                           own.kAddsDeviations ? FromPartner(own.deviations, distance) : 0,
                           FromPartner(own.squares, distance)});
      }
      extremes_.Merge(
          {FromPartner(extremes_.min_key, distance), FromPartner(extremes_.max_key, distance)});
    }
    if constexpr (Samples::kGroup == 4) Fold(2);
    Fold(1);
    return SummariseTile(count, pivot, columns_[0], extremes_);
  }

 private:
  __device__ __forceinline__ void Fold(int distance) {
    VARIATE_UNROLL
    for (int i = 0; i < distance; ++i) columns_[i].Merge(columns_[i + distance]);
  }

  Column<T> columns_[kColumns];
  Extremes<UintOf<T>> extremes_;
};

// Counts `values[begin]` up to `values[end]`, which lie in shared memory.
template <typename T>
__device__ __noinline__ void CountInSlots(const T* values, uint32_t begin, uint32_t end,
                                          const PlanRecord& plan, uint32_t* shared_counts,
                                          uint32_t* counts) {
  const Binning binning = plan.binning;
  const auto* thresholds = static_cast<const T*>(plan.thresholds);
  __builtin_assume(__isShared(values));
  __builtin_assume(__isShared(shared_counts));
  __builtin_assume(__isGlobal(counts));
  __builtin_assume(__isGlobal(thresholds));
  if (binning.slots <= kSharedSlots) {
#pragma unroll 4
    for (uint32_t i = begin + Lane(); i < end; i += kWarpThreads) {
      atomicAdd(&shared_counts[binning.Slot(values[i], thresholds)], 1);
    }
    return;
  }
  // Lanes with the same slot add once, or a crowded bin would hold up the device.
#pragma unroll 1
  for (uint32_t i = begin + Lane(); i < end; i += kWarpThreads) {
    const uint32_t slot = binning.Slot(values[i], thresholds);
    const uint32_t alike = __match_any_sync(__activemask(), slot);
    if (Lane() + 1 == __ffs(alike)) atomicAdd(&counts[slot], __popc(alike));
  }
}

// Summarises the tile that starts `first` samples into the slice, and counts its values.
template <typename Source>
__device__ __forceinline__ Summary ReduceTile(Source& source, const SliceRecord& slice,
                                              const PlanRecord& plan, uint32_t first,
                                              uint32_t* shared_counts, uint32_t* counts) {
  using Samples = typename Source::Samples;
  const uint32_t skipped = slice.offset % kAlignedSamples;
  const Places places = {first + skipped, min(first + kTileSize, slice.count) + skipped};
  const Wanted wanted = plan.wanted;
  const bool binned = plan.binning.slots > 0;
  auto& stage = source.stage();

  LaneColumns<Samples> columns;
  double pivot = 0;
  // Most batches of most reductions need no more than their sums.
  const Starts plain = wanted.sums && !wanted.extremes && !binned
                           ? Places{first + 1, places.end}.StartsOfWhole(Samples::kSize)
                           : Starts{};
  const auto all = [](int) { return true; };
  for (uint32_t place = first; place < places.end; place += Samples::kSize) {
    Samples samples = source.Make(place);
    if (plain.Include(place)) {
      columns.Add(samples, pivot, {.sums = true}, all);
      continue;
    }
    if (binned || place == first) samples.Put(stage);
    if (place == first) pivot = PivotFor(stage.values[skipped]);
    if (places.Cover(place, Samples::kSize)) {
      columns.Add(samples, pivot, wanted, all);
    } else {
      columns.Add(samples, pivot, wanted,
                  [&](int i) { return places.Cover(place + Samples::IndexOf(i), 1); });
    }
    if (binned) {
      CountInSlots(stage.values, max(places.begin, place) - place,
                   min(places.end - place, Samples::kSize), plan, shared_counts, counts);
    }
  }
  return columns.Summarise(places.end - places.begin, pivot);
}

__device__ __forceinline__ uint32_t SharedSlots(const PlanRecord& plan) {
  return plan.binning.slots <= kSharedSlots ? plan.binning.slots : 0;
}

__device__ __forceinline__ void StartBlock(const PlanRecord& plan, SharedStatistics& shared) {
  for (uint32_t i = threadIdx.x; i < SharedSlots(plan); i += kBlockThreads) shared.counts[i] = 0;
}

// The whole block calls it, once its tiles are in `shared`.
__device__ __noinline__ inline void FinishBlock(const PlanRecord& plan, SharedStatistics& shared,
                                                uint32_t tile_count, Summary* summary,
                                                uint32_t* counts) {
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < SharedSlots(plan); i += kBlockThreads) {
    if (shared.counts[i] != 0) atomicAdd(&counts[i], shared.counts[i]);
  }
  if (threadIdx.x >= kWarpThreads) return;
  auto* tiles = reinterpret_cast<Summary*>(shared.tiles);
#pragma unroll 1
  for (uint32_t distance = 1; distance < tile_count; distance *= 2) {
    const uint32_t left = 2 * distance * Lane();
    if (left < tile_count) tiles[left] = Merge(tiles[left], tiles[left + distance]);
    __syncwarp();
  }
  // One store of the warp, since the summary goes to the host.
  if (Lane() < sizeof(Summary) / sizeof(uint64_t)) {
    reinterpret_cast<uint64_t*>(summary)[Lane()] = reinterpret_cast<uint64_t*>(tiles)[Lane()];
  }
}

// Reduces this block's part of a slice, after `StartBlock` and a barrier. `source_from(first)`
// gives the source of the tile that starts `first` samples into the slice.
__device__ __forceinline__ void ReduceBlock(const Work& work, const SliceRecord& slice,
                                            const PlanRecord& plan, SharedStatistics& shared,
                                            auto source_from) {
  const uint32_t block = blockIdx.x - slice.first_block;
  uint32_t* counts = work.counts + slice.first_slot;
  const uint32_t tiles = TilesPerBlock(slice.count);
#pragma unroll 1
  for (uint32_t i = threadIdx.x / kWarpThreads; i < tiles; i += kBlockWarps) {
    const uint32_t first = (block * tiles + i) * kTileSize;
    auto source = source_from(first);
    Summary tile;
    if (first < slice.count) tile = ReduceTile(source, slice, plan, first, shared.counts, counts);
    if (Lane() == 0) reinterpret_cast<Summary*>(shared.tiles)[i] = tile;
  }
  FinishBlock(plan, shared, tiles, static_cast<Summary*>(slice.output) + block, counts);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_STATISTICS_SINK_CUH_
