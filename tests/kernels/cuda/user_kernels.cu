#include <curand_kernel.h>

#include "tests/kernels/cuda/user_kernels.h"

namespace variate {
namespace {

__global__ void CurandKernel(Address address, uint32_t* words, size_t count) {
  curandStatePhilox4_32_10_t state;
  curand_init(address.seed, address.subsequence, address.offset, &state);
  for (size_t i = 0; i < count; ++i) words[i] = curand(&state);
}

template <typename T>
__global__ void EvaluateKernel(MathResults<T>* results, size_t count) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) results[i] = Evaluate(results[i].x);
}

__global__ void TrapKernel() { __trap(); }

bool Finished() {
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}

}  // namespace

bool DrawWithCurand(const Address& address, std::span<uint32_t> words) {
  cudaGetLastError();
  CurandKernel<<<1, 1>>>(address, words.data(), words.size());
  return Finished();
}

bool EvaluateOnGpu(std::span<MathResults<float>> narrow, std::span<MathResults<double>> wide) {
  cudaGetLastError();
  EvaluateKernel<<<1, 256>>>(narrow.data(), narrow.size());
  EvaluateKernel<<<1, 256>>>(wide.data(), wide.size());
  return Finished();
}

bool Trap() {
  TrapKernel<<<1, 1>>>();
  return Finished();
}

}  // namespace variate
