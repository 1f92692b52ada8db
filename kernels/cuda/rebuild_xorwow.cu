#include "kernels/cuda/block_shape.h"
#include "kernels/cuda/kernels.h"
#include "variate/engines/xorwow.h"

namespace variate::cuda {
namespace {

__global__ void Rebuild(XorwowState<uint32_t> first, const XorwowRow* jumps, XorwowRow* states) {
  const uint32_t lane = blockIdx.x * kBlockThreads + threadIdx.x;
  uint32_t terms[kXorwowWords];
  for (int i = 0; i < kXorwowWords; ++i) terms[i] = jumps->word[i][lane];
  const XorwowState<uint32_t> state = first.After(terms);
  for (int i = 0; i < kXorwowWords; ++i) states->word[i][lane] = state.word[i];
}

}  // namespace

const void* RebuildXorwowKernel() { return reinterpret_cast<const void*>(Rebuild); }

}  // namespace variate::cuda
