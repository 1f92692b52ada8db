// The kernels of the samplers that are used most, which no request should have to wait for.
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/sampler_kernel.cuh"
#include "variate/distributions/bits.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/integers.h"
#include "variate/distributions/normal.h"
#include "variate/distributions/poisson.h"
#include "variate/distributions/uniform.h"

namespace variate::cuda {
namespace {

template <typename Sampler>
__global__ __launch_bounds__(kBlockThreads,
                             kResidentBlocks) void Run(const __grid_constant__ Work work) {
  RunSampler<Sampler, Sinks::kBoth>(work);
}

template <typename... Sampler>
std::span<const CommonSampler> KernelsOf() {
  static const CommonSampler kKernels[] = {
      {&typeid(Sampler), reinterpret_cast<const void*>(Run<Sampler>)}...};
  return kKernels;
}

}  // namespace

std::span<const CommonSampler> CommonSamplers() {
  return KernelsOf<samplers::Bits<uint32_t>, samplers::Bits<uint64_t>, samplers::Uniform<float>,
                   samplers::Uniform<double>, samplers::Integers<int32_t, uint32_t>,
                   samplers::Integers<int64_t, uint32_t>, samplers::Normal<float>,
                   samplers::Normal<double>, samplers::Exponential<float>,
                   samplers::Strips<samplers::ExponentialShape, samplers::Affine>,
                   samplers::TabledPoisson<int32_t>, samplers::TabledPoisson<int64_t>>();
}

}  // namespace variate::cuda
