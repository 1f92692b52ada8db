// XORWOW against cuRAND itself, whose host generators need no GPU.
#include <cuda_runtime_api.h>
#include <curand.h>

#include <algorithm>
#include <memory>

#include "tests/kernels/backends.h"
#include "tests/kernels/engines/feeding.h"

namespace variate {
namespace {

using CurandTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(CurandTest);

// One generator makes words or uniforms in several calls.
void ExpectCurands(Backend& backend, bool uniforms, const Address& first,
                   const std::vector<uint64_t>& counts) {
  const bool on_gpu = backend.info().backend == "cuda";
  curandGenerator_t generator = nullptr;
  ASSERT_EQ((on_gpu ? curandCreateGenerator : curandCreateGeneratorHost)(&generator,
                                                                         CURAND_RNG_PSEUDO_XORWOW),
            CURAND_STATUS_SUCCESS);
  const std::unique_ptr<curandGenerator_st, decltype(&curandDestroyGenerator)> owner(
      generator, curandDestroyGenerator);
  curandSetPseudoRandomGeneratorSeed(generator, first.seed);
  curandSetGeneratorOffset(generator, first.offset);
  DistributionSource source = On(Engine::kXorwow, uniforms ? UnitUniform() : Words());
  source.dtype = uniforms ? Dtype::kFloat32 : Dtype::kUint32;
  Address address = first;
  for (const uint64_t count : counts) {
    const auto room = MustAllocate(backend, count * sizeof(float));
    void* values = room->bytes().data();
    ASSERT_EQ(uniforms ? curandGenerateUniform(generator, static_cast<float*>(values), count)
                       : curandGenerate(generator, static_cast<uint32_t*>(values), count),
              CURAND_STATUS_SUCCESS);
    if (on_gpu) cudaDeviceSynchronize();
    const std::vector<std::byte> ours = DrawBytes(backend, source, address, count);
    const auto* theirs = static_cast<const uint32_t*>(values);
    const auto* words = reinterpret_cast<const uint32_t*>(ours.data());
    const size_t i = std::mismatch(words, words + count, theirs).first - words;
    EXPECT_EQ(i, count) << source.name << ", seed " << first.seed << " from " << address.offset
                        << std::hex << ": " << words[i] << " for " << theirs[i];
    address.offset += count;
  }
}

TEST_P(CurandTest, XorwowGivesItsWordsAndUniformsInLongRunsAndAtFarOffsets) {
  for (const Address& first :
       {Address{Engine::kXorwow}, Address{Engine::kXorwow, 123, 0, 4095},
        Address{Engine::kXorwow, 0xFEDCBA9876543210, 0, 0x123456789ABCDEF}}) {
    for (const bool uniforms : {false, true})
      ExpectCurands(backend(), uniforms, first, {3, 5'000'003, 10'000});
  }
}

}  // namespace
}  // namespace variate
