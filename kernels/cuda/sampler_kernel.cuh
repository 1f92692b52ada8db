// The kernel of one sampler on Philox. It serves any mix of slices: each block finds its own. NVRTC
// compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_SAMPLER_KERNEL_CUH_
#define VARIATE_KERNELS_CUDA_SAMPLER_KERNEL_CUH_

#include "kernels/cuda/batch_source.cuh"
#include "kernels/cuda/find_work.cuh"
#include "kernels/cuda/statistics_sink.cuh"
#include "kernels/cuda/values_sink.cuh"

namespace variate::cuda {

// The slices that a kernel can serve. One that is compiled on first use takes just one kind.
enum class Sinks { kValues, kStatistics, kBoth };

// A reduction needs the registers.
template <typename Sampler, Sinks kSinks>
inline constexpr int kResidentBlocksOf =
    kSinks != Sinks::kValues   ? kResidentBlocks
    : kWantsManyWarps<Sampler> ? 2 * kResidentBlocks
                               : kResidentBlocks + kLooksUp<Sampler>;

template <typename Sampler, Sinks kSinks>
__device__ __forceinline__ void RunSampler(const Work& work) {
  using Source = BatchSource<Sampler>;
  __shared__ SharedPlan shared_plan;
  __shared__ typename Source::Tables tables;
  __shared__ typename Source::Stage stages[kBlockWarps];
  __shared__ SharedStatistics statistics;

  // A fixed table loads while the slice is being found.
  constexpr bool kOwnTable = HasCells<Sampler>;
  typename Source::Tables::View view;
  if constexpr (!kOwnTable) view = tables.Load(0);
  const SliceRecord slice = FindSlice(work);
  const PlanRecord& plan = shared_plan.Load(work, slice);
  if constexpr (kOwnTable) view = tables.Load(Unpack<Sampler>(plan.sampler, plan.cells));
  if constexpr (kSinks != Sinks::kValues) StartBlock(plan, statistics);
  __syncthreads();

  const uint32_t block = blockIdx.x - slice.first_block;
  const uint32_t warp = WarpNumber();
  const auto source_from = [&](uint32_t first, uint32_t span) {
    return Source(slice, first, span, plan, view, stages[warp]);
  };
  if (kSinks == Sinks::kValues || (kSinks == Sinks::kBoth && !plan.reduces)) {
    const uint32_t first = (block * kBlockWarps + warp) * work.span;
    Source source = source_from(first, work.span);
    WriteSpan(source, slice, first, work.span);
    return;
  }
  if constexpr (kSinks != Sinks::kValues) {
    ReduceBlock(work, slice, plan, statistics,
                [&](uint32_t first) { return source_from(first, kTileSize); });
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SAMPLER_KERNEL_CUH_
