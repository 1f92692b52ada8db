// One kernel for each sampler. It serves any mix of slices: each block finds its own.
#include "kernels/cuda/batch_source.cuh"
#include "kernels/cuda/statistics_sink.cuh"
#include "kernels/cuda/values_sink.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {
namespace {

#ifndef VARIATE_RESIDENT
#define VARIATE_RESIDENT 2
#endif
constexpr int kResidentBlocks = VARIATE_RESIDENT;

// Every slice has a block, so this block's slice is no later than its own number. With many small
// slices it is just that one.
__device__ const SliceRecord& FindSlice(const Work& work) {
  if (work.slice_count == 1) return work.only_slice;
  uint32_t after = min(blockIdx.x, work.slice_count - 1);
  if (work.slices[after].first_block <= blockIdx.x) return work.slices[after];
  uint32_t found = 0;
  while (found + 1 < after) {
    const uint32_t middle = (found + after) / 2;
    (work.slices[middle].first_block <= blockIdx.x ? found : after) = middle;
  }
  return work.slices[found];
}

template <typename Sampler>
__global__ __launch_bounds__(kBlockThreads,
                             kResidentBlocks) void Run(const __grid_constant__ Work work) {
  using Source = BatchSource<Sampler>;
  __shared__ typename Source::Tables tables;
  __shared__ typename Source::Stage stages[kBlockWarps];
  __shared__ SharedStatistics statistics;

  const SliceRecord slice = FindSlice(work);
  const PlanRecord& plan = work.slice_count == 1 ? work.only_plan : work.plans[slice.plan];
  const auto view = tables.Load(Unpack<Sampler>(plan.sampler, plan.cells));
  StartBlock(plan, statistics);
  __syncthreads();

  const uint32_t block = blockIdx.x - slice.first_block;
  const uint32_t warp = threadIdx.x / kWarpThreads;
  const uint32_t span_number = block * kBlockWarps + warp;
  const Source source(slice, plan, view, stages[warp]);
#ifdef VARIATE_ONLY_VALUES
  if (true) {
#else
  if (!plan.reduces) {
#endif
    WriteSpan(source, slice, span_number * work.span, work.span);
    return;
  }

  uint32_t* counts = work.counts + slice.first_slot;
  const uint32_t first = span_number * kTileSize;
  Summary tile;
  if (first < slice.count) tile = ReduceTile(source, slice, plan, first, statistics.counts, counts);
  if (Lane() == 0) reinterpret_cast<Summary*>(statistics.tiles)[warp] = tile;
  FinishBlock(plan, statistics, static_cast<Summary*>(slice.output) + block, counts);
}

template <typename... Sampler>
const void* KernelIn(SamplerList<Sampler...>, int index) {
  constexpr void (*kKernels[])(Work) = {Run<Sampler>...};
  return reinterpret_cast<const void*>(kKernels[index]);
}

}  // namespace

const void* KernelOf(int sampler) { return KernelIn(samplers::All(), sampler); }

}  // namespace variate::cuda
