// What the lanes of a warp know about themselves. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_WARP_CUH_
#define VARIATE_KERNELS_CUDA_WARP_CUH_

#include "kernels/cuda/block_shape.h"

namespace variate::cuda {

inline constexpr uint32_t kWholeWarp = ~0u;

__device__ __forceinline__ uint32_t Lane() { return threadIdx.x % kWarpThreads; }

// In a form that the compiler knows to be the same for all lanes, so that what follows from it can
// stay in the warp's shared registers. The whole warp calls it.
__device__ __forceinline__ uint32_t WarpNumber() {
  return __shfl_sync(kWholeWarp, threadIdx.x / kWarpThreads, 0);
}

// Keeps the compiler from working the value out again in every pass of a loop. The whole warp calls
// it.
__device__ __forceinline__ uint32_t InRegister(uint32_t value) {
  return __shfl_sync(kWholeWarp, value, Lane());
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_WARP_CUH_
