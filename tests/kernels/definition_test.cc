// The backends compute what the header library defines. This file is compiled for the building
// machine with contraction on, as users' code may be.
#include <array>

#include "kernels/job/recipe.h"
#include "kernels/job/samplers.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {
namespace {

template <typename Sampler>
std::vector<std::byte> Define(const SamplerRecipe& recipe, const Address& address, uint64_t count) {
  const auto sampler = Unpack<Sampler>(recipe.sampler, recipe.cells.data());
  std::vector<typename Sampler::Value> values(count);
  for (uint64_t i = 0; i < count; ++i) values[i] = SampleAt(sampler, Advance(address, i));
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <typename... Sampler>
constexpr auto Definitions(SamplerList<Sampler...>) {
  return std::array{Define<Sampler>...};
}

std::vector<std::byte> ByDefinition(const DistributionSource& source, const Address& address,
                                    uint64_t count) {
  const auto recipe = std::get<SamplerRecipe>(MakeRecipe({source, ValuesSink()}).value().source);
  return Definitions(samplers::All())[recipe.kernel](recipe, address, count);
}

TEST(HeaderLibraryTest, GivesTheGoldenDigests) {
  for (const GoldenCase& golden : ScalarGoldenCases()) {
    EXPECT_EQ(Digest(ByDefinition(golden.source, kGoldenAddress, kGoldenCount)),
              golden.values_digest)
        << golden.name;
  }
}

using DefinitionTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(DefinitionTest);

TEST_P(DefinitionTest, HoldsWhereThePositionCarriesAndAtTheLastOffset) {
  constexpr uint64_t kCount = 3000;
  for (const GoldenCase& golden : ScalarGoldenCases()) {
    for (const uint64_t offset : {(uint64_t{1} << 32) - 1001, (uint64_t{1} << 33) - 2,
                                  (uint64_t{1} << 34) - 512, (uint64_t{1} << 34) - 507, ~kCount}) {
      const Address address = {.seed = 5, .offset = offset};
      EXPECT_TRUE(DrawBytes(backend(), golden.source, address, kCount) ==
                  ByDefinition(golden.source, address, kCount))
          << golden.name << " from " << offset;
    }
  }
}

}  // namespace
}  // namespace variate
