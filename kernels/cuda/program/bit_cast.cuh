// A program's `to_bits` and `from_bits`. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_BIT_CAST_CUH_
#define VARIATE_KERNELS_CUDA_PROGRAM_BIT_CAST_CUH_

#include "variate/math/lanes.h"

namespace variate::cuda {

// The assembler of CUDA 13.0 can merge a conversion from a bool with the next conversion although
// the bits were reinterpreted in between. Moving some bytes to where they are keeps the two apart.
template <typename To, typename From>
__device__ __forceinline__ To OpaqueBitCast(From from) {
  uint32_t words[sizeof(From) / 4];
  memcpy(words, &from, sizeof(from));
  asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(words[sizeof(From) / 4 - 1]));
  To to;
  memcpy(&to, words, sizeof(to));
  return to;
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_BIT_CAST_CUH_
