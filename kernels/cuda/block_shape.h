// The blocks that every kernel runs in. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_BLOCK_SHAPE_H_
#define VARIATE_KERNELS_CUDA_BLOCK_SHAPE_H_

#include "variate/portability.h"

namespace variate::cuda {

inline constexpr int kWarpThreads = 32;
inline constexpr int kBlockWarps = 4;
inline constexpr int kBlockThreads = kBlockWarps * kWarpThreads;

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_BLOCK_SHAPE_H_
