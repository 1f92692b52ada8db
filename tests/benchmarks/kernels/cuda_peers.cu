// The rows of cuRAND's host API on Philox, of CUB, and of the memory's limit.
#include <curand.h>

#include <cub/device/device_reduce.cuh>
#include <vector>

#include "tests/benchmarks/kernels/timing.h"

namespace variate {
namespace {

__global__ void Write(uint4* to) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = {i, i * 0x9E3779B9, i * 0xBB67AE85, ~i};
}

curandGenerator_t NewGenerator(uint64_t seed) {
  curandGenerator_t generator = nullptr;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  curandSetPseudoRandomGeneratorSeed(generator, seed);
  return generator;
}

bool Finished(bool started) { return started && cudaDeviceSynchronize() == cudaSuccess; }

}  // namespace

void AddCudaPeers() {
  void* memory = nullptr;
  if (cudaMalloc(&memory, kGpuCount * sizeof(double)) != cudaSuccess) return;
  auto* words = static_cast<uint32_t*>(memory);
  auto* floats = static_cast<float*>(memory);
  auto* doubles = static_cast<double*>(memory);
  constexpr size_t kN = kGpuCount;

  AddRow("gpu/write/kernel", kN, [=] {
    Write<<<kN / 4 / 256, 256>>>(static_cast<uint4*>(memory));
    return Finished(true);
  });
  AddRow("gpu/write/memset", kN,
         [=] { return Finished(cudaMemset(words, 1, 4 * kN) == cudaSuccess); });

  const curandGenerator_t g = NewGenerator(1);
  const auto add = [](const std::string& work, auto generate) {
    AddRow("gpu/" + work + "/cuRAND", kN,
           [=] { return Finished(generate() == CURAND_STATUS_SUCCESS); });
  };
  add("bits uint32", [=] { return curandGenerate(g, words, kN); });
  add("uniform float32", [=] { return curandGenerateUniform(g, floats, kN); });
  add("uniform float64", [=] { return curandGenerateUniformDouble(g, doubles, kN); });
  add("normal float32", [=] { return curandGenerateNormal(g, floats, kN, 0, 1); });
  add("normal float64", [=] { return curandGenerateNormalDouble(g, doubles, kN, 0, 1); });
  add("lognormal float32", [=] { return curandGenerateLogNormal(g, floats, kN, 0, 1); });
  add("lognormal float64", [=] { return curandGenerateLogNormalDouble(g, doubles, kN, 0, 1); });
  add("poisson 10.7 int32", [=] { return curandGeneratePoisson(g, words, kN, 10.7); });
  add("poisson 5000 int32", [=] { return curandGeneratePoisson(g, words, kN, 5000); });

  std::vector<curandGenerator_t> generators(kStreams);
  for (uint64_t i = 0; i < kStreams; ++i) generators[i] = NewGenerator(i);
  AddRow("gpu/1024 streams of 1024/cuRAND", kStreams * kStreamCount, [=] {
    bool ok = true;
    for (uint64_t i = 0; i < kStreams; ++i) {
      ok &= curandGenerateNormal(generators[i], floats + i * kStreamCount, kStreamCount, 0, 1) ==
            CURAND_STATUS_SUCCESS;
    }
    return Finished(ok);
  });

  // The sum alone. The buffer's second half is CUB's scratch space.
  AddRow("gpu/normal float32 to mean and variance/cuRAND and CUB", kN, [=] {
    size_t scratch = kN;
    return Finished(curandGenerateNormal(g, floats, kN, 0, 1) == CURAND_STATUS_SUCCESS &&
                    cub::DeviceReduce::Sum(floats + kN + 64, scratch, floats, floats + kN,
                                           static_cast<int>(kN)) == cudaSuccess);
  });
}

}  // namespace variate
