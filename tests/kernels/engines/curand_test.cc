// XORWOW against cuRAND itself, whose host generators need no GPU.
#include <cuda_runtime_api.h>
#include <curand.h>

#include <memory>

#include "tests/kernels/backends.h"
#include "tests/kernels/engines/feeding.h"

namespace variate {
namespace {

constexpr uint64_t kCount = 5'000'003;

using CurandTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(CurandTest);

TEST_P(CurandTest, XorwowGivesItsWordsAndUniformsInLongRunsAndAtFarOffsets) {
  const bool on_gpu = backend().info().backend == "cuda";
  const auto room = MustAllocate(backend(), kCount * sizeof(float));
  for (const auto& [seed, offset] : {std::pair<uint64_t, uint64_t>{0, 0},
                                     {123, 4095},
                                     {0xFEDCBA9876543210, 0x123456789ABCDEF}}) {
    curandGenerator_t generator = nullptr;
    ASSERT_EQ((on_gpu ? curandCreateGenerator : curandCreateGeneratorHost)(
                  &generator, CURAND_RNG_PSEUDO_XORWOW),
              CURAND_STATUS_SUCCESS);
    const std::unique_ptr<curandGenerator_st, decltype(&curandDestroyGenerator)> owner(
        generator, curandDestroyGenerator);
    curandSetPseudoRandomGeneratorSeed(generator, seed);
    curandSetGeneratorOffset(generator, offset);
    const auto expect_same = [&](curandStatus_t status, DistributionSource source, uint64_t first) {
      ASSERT_EQ(status, CURAND_STATUS_SUCCESS);
      if (on_gpu) cudaDeviceSynchronize();
      EXPECT_TRUE(std::ranges::equal(DrawBytes(backend(), On(Engine::kXorwow, std::move(source)),
                                               {Engine::kXorwow, seed, 0, first}, kCount),
                                     room->bytes().first(kCount * sizeof(float))))
          << "seed " << seed << " from " << first;
    };
    void* values = room->bytes().data();
    expect_same(curandGenerate(generator, static_cast<uint32_t*>(values), kCount), Words(), offset);
    DistributionSource uniform = UnitUniform();
    uniform.dtype = Dtype::kFloat32;
    expect_same(curandGenerateUniform(generator, static_cast<float*>(values), kCount), uniform,
                offset + kCount);
  }
}

}  // namespace
}  // namespace variate
