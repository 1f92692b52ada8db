// One kernel for each sampler. It serves any mix of slices: each block finds its own.
#include "kernels/cuda/array_source.cuh"
#include "kernels/cuda/batch_source.cuh"
#include "kernels/cuda/statistics_sink.cuh"
#include "kernels/cuda/values_sink.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {
namespace {

// Fewer would hide too little latency, and more would spill registers.
constexpr int kResidentBlocks = 4;

// Every slice has a block, so this block's slice is no later than its own number. With many small
// slices it is just that one.
__device__ __forceinline__ SliceRecord FindSlice(const Work& work) {
  if (work.slice_count == 1) return work.only_slice;
  uint32_t after = min(blockIdx.x, work.slice_count - 1);
  if (const SliceRecord guess = work.slices[after]; guess.first_block <= blockIdx.x) return guess;
  uint32_t found = 0;
  while (found + 1 < after) {
    const uint32_t middle = (found + after) / 2;
    (work.slices[middle].first_block <= blockIdx.x ? found : after) = middle;
  }
  return work.slices[found];
}

// Shared memory may have no constructor.
struct SharedPlan {
  static constexpr int kWords = sizeof(PlanRecord) / sizeof(uint64_t);

  __device__ __forceinline__ const PlanRecord& Load(const Work& work, const SliceRecord& slice) {
    const PlanRecord& plan = work.slice_count == 1 ? work.only_plan : work.plans[slice.plan];
    if (threadIdx.x < kWords)
      words[threadIdx.x] = reinterpret_cast<const uint64_t*>(&plan)[threadIdx.x];
    __syncthreads();
    return *reinterpret_cast<const PlanRecord*>(words);
  }

  uint64_t words[kWords];
};

// With `kLone` there is one slice. Its seed then comes straight from the kernel's argument, which
// lets Philox's keys stay out of the lanes' registers.
template <typename Sampler, bool kLone>
__global__ __launch_bounds__(kBlockThreads,
                             kResidentBlocks) void Run(const __grid_constant__ Work work) {
  using Source = BatchSource<Sampler, kLone>;
  __shared__ SharedPlan shared_plan;
  __shared__ typename Source::Tables tables;
  __shared__ typename Source::Stage stages[kBlockWarps];
  __shared__ SharedStatistics statistics;

  // A fixed table loads while the slice is being found.
  constexpr bool kOwnTable = Sampler::kTable == Table::kCells;
  typename Source::Tables::View view;
  if constexpr (!kOwnTable) view = tables.Load(0);
  const SliceRecord slice = kLone ? work.only_slice : FindSlice(work);
  const PlanRecord& plan = shared_plan.Load(work, slice);
  if constexpr (kOwnTable) view = tables.Load(Unpack<Sampler>(plan.sampler, plan.cells));
  StartBlock(plan, statistics);
  __syncthreads();

  const uint32_t block = blockIdx.x - slice.first_block;
  const uint32_t warp = threadIdx.x / kWarpThreads;
  const auto source_from = [&](uint32_t first, uint32_t span) {
    return Source(slice, first, span, plan, view, stages[warp]);
  };
  if (!plan.reduces) {
    const uint32_t first = (block * kBlockWarps + warp) * work.span;
    Source source = source_from(first, work.span);
    WriteSpan(source, slice, first, work.span);
    return;
  }

  ReduceBlock(work, slice, plan, statistics,
              [&](uint32_t first) { return source_from(first, kTileSize); });
}

template <typename T>
__global__ __launch_bounds__(kBlockThreads,
                             kResidentBlocks) void ReduceArray(const __grid_constant__ Work work) {
  using Source = ElementSource<T>;
  __shared__ SharedPlan shared_plan;
  __shared__ typename Source::Stage stages[kBlockWarps];
  __shared__ SharedStatistics statistics;

  const SliceRecord slice = FindSlice(work);
  const PlanRecord& plan = shared_plan.Load(work, slice);
  StartBlock(plan, statistics);
  __syncthreads();
  ReduceBlock(work, slice, plan, statistics,
              [&](uint32_t) { return Source(slice, stages[threadIdx.x / kWarpThreads]); });
}

__global__ void Copy(uint64_t* to, const uint64_t* from, uint32_t count) {
  const uint32_t i = blockIdx.x * kBlockThreads + threadIdx.x;
  if (i < count) to[i] = from[i];
}

// Only the cheapest samplers gain enough from a second kernel.
template <typename... Sampler>
const void* KernelIn(SamplerList<Sampler...>, int index, bool lone) {
  constexpr void (*kKernels[][2])(Work) = {
      {Run<Sampler, false>, Run<Sampler, Sampler::kCost == 1>}...};
  return reinterpret_cast<const void*>(kKernels[index][lone]);
}

}  // namespace

const void* CopyKernel() { return reinterpret_cast<const void*>(Copy); }

const void* KernelOf(int kernel, bool lone) {
  if (kernel < samplers::All::kSize) return KernelIn(samplers::All(), kernel, lone);
  return VisitDtype(kDtypes[kernel - samplers::All::kSize],
                    []<typename T>(T) { return reinterpret_cast<const void*>(ReduceArray<T>); });
}

}  // namespace variate::cuda
