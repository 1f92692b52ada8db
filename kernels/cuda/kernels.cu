// The kernels that reduce arrays.
#include "kernels/cuda/array_source.cuh"
#include "kernels/cuda/find_work.cuh"
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/statistics_sink.cuh"

namespace variate::cuda {
namespace {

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

}  // namespace

const void* CopyKernel() { return reinterpret_cast<const void*>(Copy); }

const void* ArrayKernel(Dtype dtype) {
  return VisitDtype(dtype,
                    []<typename T>(T) { return reinterpret_cast<const void*>(ReduceArray<T>); });
}

}  // namespace variate::cuda
