// How a block of a shared launch finds its slice and its plan. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_FIND_WORK_CUH_
#define VARIATE_KERNELS_CUDA_FIND_WORK_CUH_

#include "kernels/cuda/work.h"

namespace variate::cuda {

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

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_FIND_WORK_CUH_
