// The rows of cuRAND's host API on Philox, of CUB, and of the memory's limit.
#include <curand.h>
#include <curand_kernel.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <vector>

#include "tests/benchmarks/kernels/timing.h"

namespace variate {
namespace {

__global__ void Write(uint4* to) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = {i, i * 0x9E3779B9, i * 0xBB67AE85, ~i};
}

// shielding.vc, with the sum that its mean needs.
__global__ void Shielding(float thickness, uint32_t runs, double* sum) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(1, thread, 0, &state);
  double total = 0;
  for (uint32_t run = thread; run < runs; run += gridDim.x * blockDim.x) {
    float depth = 0, direction = 1, energy = 2;
    while (true) {
      depth += direction * -logf(curand_uniform(&state)) / (1 + 0.2f / sqrtf(energy));
      if (depth < 0) break;
      if (depth > thickness) {
        total += energy;
        break;
      }
      const float event = curand_uniform(&state);
      if (event < 0.05f) break;
      if (event < 0.7f) {
        direction = 2 * curand_uniform(&state) - 1;
        energy *= 0.8f + 0.2f * curand_uniform(&state);
      } else if (event < 0.9f) {
        direction = fmaxf(-1, fminf(1, direction + 0.3f * curand_normal(&state)));
      } else {
        energy *= expf(-fabsf(curand_normal(&state)));
      }
    }
  }
  using Reduce = cub::BlockReduce<double, 256>;
  __shared__ Reduce::TempStorage storage;
  total = Reduce(storage).Sum(total);
  if (threadIdx.x == 0) atomicAdd(sum, total);
}

curandGenerator_t NewGenerator(uint64_t seed,
                               curandRngType_t type = CURAND_RNG_PSEUDO_PHILOX4_32_10) {
  curandGenerator_t generator = nullptr;
  curandCreateGenerator(&generator, type);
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
  add("poisson lam=10.7 int32", [=] { return curandGeneratePoisson(g, words, kN, 10.7); });
  add("poisson lam=5000 int32", [=] { return curandGeneratePoisson(g, words, kN, 5000); });

  const curandGenerator_t xorwow = NewGenerator(1, CURAND_RNG_PSEUDO_XORWOW);
  add("XORWOW uniform float32", [=] { return curandGenerateUniform(xorwow, floats, kN); });
  add("XORWOW normal float32", [=] { return curandGenerateNormal(xorwow, floats, kN, 0, 1); });
  const curandGenerator_t sobol = NewGenerator(1, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32);
  curandSetQuasiRandomGeneratorDimensions(sobol, kPointDimensions);
  add("Sobol uniform float32", [=] { return curandGenerateUniform(sobol, floats, kN); });
  add("Sobol normal float32", [=] { return curandGenerateNormal(sobol, floats, kN, 0, 1); });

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

  AddRow("gpu/branchy program/CUDA on cuRAND", kN / kBranchyShare, [=] {
    Shielding<<<8192, 256>>>(6, kN / kBranchyShare, doubles);
    return Finished(true);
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
