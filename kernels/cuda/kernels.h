// The kernels that are compiled with the server. All run in blocks of kBlockThreads.
#ifndef VARIATE_KERNELS_CUDA_KERNELS_H_
#define VARIATE_KERNELS_CUDA_KERNELS_H_

#include <span>
#include <typeinfo>

#include "variate/dtype.h"

namespace variate::cuda {

struct CommonSampler {
  const std::type_info* sampler;
  // Takes a `Work`.
  const void* kernel;
};
std::span<const CommonSampler> CommonSamplers();

// Takes a `Work` whose slices reduce arrays of this dtype.
const void* ArrayKernel(Dtype dtype);

// Takes `XorwowState<uint32_t> first, const XorwowRow* jumps, XorwowRow* states`, with a thread for
// each lane, and gives each the state `first` after that lane's jump.
const void* RebuildXorwowKernel();

// Takes `uint64_t* to, const uint64_t* from, uint32_t count`, with a thread for each word. The next
// kernel starts sooner after this one than after the copy engine.
const void* CopyKernel();

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_KERNELS_H_
