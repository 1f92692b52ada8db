#include "variate/engines/sobol.h"

#include <cmath>
#include <set>

#include "gmock/gmock.h"
#include "kernels/job/sobol_directions.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/engines/feeding.h"

namespace variate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Engine kPlain = Engine::kSobol;
constexpr Engine kScrambled = Engine::kScrambledSobol;

template <typename T>
std::vector<T> Points(Backend& backend, DistributionSource source, const Address& address,
                      uint32_t dimensions, uint64_t count) {
  source.dtype = kDtypeOf<T>;
  const auto bytes = DrawBytes(backend, On(address.engine, source, dimensions), address, count);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

// The sums in this test and the next are those of scipy.stats.qmc.Sobol(21201, scramble=False,
// bits=32), modulo 2^64.
TEST(SobolDirectionsTest, AreSciPys) {
  uint64_t sum = 0;
  for (uint64_t bit = 0; bit < kSobolBits; ++bit) {
    for (uint64_t d = 0; d < kSobolDimensions; ++d) {
      sum += SobolDirections()[bit * kSobolDimensions + d] * (64 * (d + 1) + bit);
    }
  }
  EXPECT_EQ(sum, 0x9cdefa71a8b24b7d);
}

using SobolTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(SobolTest);

TEST_P(SobolTest, PlainPointsAreSciPys) {
  EXPECT_THAT(Points<float>(backend(), UnitUniform(), {kPlain}, 3, 4),
              ElementsAre(0, 0, 0, 0.5, 0.5, 0.5, 0.75, 0.25, 0.25, 0.25, 0.75, 0.75));
  uint64_t sum = 0;
  uint64_t weight = 0;
  for (const double x : Points<double>(backend(), UnitUniform(), {kPlain}, kSobolDimensions, 256)) {
    ASSERT_EQ(x * 256, std::floor(x * 256));
    sum += static_cast<uint64_t>(x * 0x1p32) * ++weight;
  }
  EXPECT_EQ(sum, 0xa080b58bc0000000);
}

TEST_P(SobolTest, AnyRangeHasTheWordsOfTheDefinition) {
  for (const Engine engine : {kPlain, kScrambled}) {
    for (const auto& [dimensions, offset, count] :
         {std::tuple<uint32_t, uint64_t, uint64_t>{1, 5, 5'000'001},
          {7, kSobolPoints - 1000, 1000},
          {3000, 123'456'789, 1500}}) {
      const Address address = {engine, engine == kPlain ? 0u : 5u, 0, offset};
      const auto words = Points<uint32_t>(backend(), Words(), address, dimensions, count);
      for (uint64_t i = 0; i < words.size(); i += i + 200 < words.size() ? 101 : 1) {
        const SobolDimension sobol(SobolDirections().data(), address, i % dimensions);
        ASSERT_EQ(words[i], sobol.Scramble(sobol.Plain(offset + i / dimensions))) << i;
      }
    }
  }
}

TEST_P(SobolTest, TheFirstPointInvertsToFiniteValues) {
  for (const double z : Points<double>(backend(), UnitNormal(), {kPlain}, 100, 1)) {
    EXPECT_TRUE(z > -9 && z < -6) << z;
  }
  for (const float z : Points<float>(backend(), UnitNormal(), {kPlain}, 100, 1)) {
    EXPECT_TRUE(z > -9 && z < -6) << z;
  }
}

TEST(ScrambleTest, KeepsOnePointInEachBoxOfTheFirstTwoDimensions) {
  constexpr int kBits = 10;
  const auto words = Points<uint32_t>(FastestCpu(), Words(), {kScrambled, 1}, 2, 1 << kBits);
  for (int across = 0; across <= kBits; ++across) {
    std::set<std::pair<uint64_t, uint64_t>> boxes;
    for (size_t i = 0; i < words.size(); i += 2) {
      boxes.emplace(uint64_t{words[i]} >> (32 - across),
                    uint64_t{words[i + 1]} >> (32 - kBits + across));
    }
    EXPECT_EQ(boxes.size(), 1 << kBits) << across;
  }
}

// Under Owen's scramble the mean of n points has the variance 1 / (12 n^3). A digital shift alone
// gives n times that.
TEST(ScrambleTest, IsUnbiasedWithTheVarianceOfOwens) {
  constexpr int kPoints = 16;
  constexpr int kScrambles = 20'000;
  double errors = 0;
  double squares = 0;
  for (uint32_t i = 0; i < kScrambles; ++i) {
    const SobolDimension sobol(SobolDirections().data(), {kScrambled, 1, i}, i % 5);
    double error = -0.5;
    for (int point = 0; point < kPoints; ++point)
      error += sobol.Scramble(sobol.Plain(point)) * 0x1p-32 / kPoints;
    errors += error;
    squares += error * error;
  }
  const double variance = 1.0 / 12 / kPoints / kPoints / kPoints;
  EXPECT_NEAR(errors / kScrambles, 0, 5 * std::sqrt(variance / kScrambles));
  EXPECT_NEAR(squares / kScrambles / variance, 1, 0.15);
}

TEST(FeedTest, RefusesWhatCannotWorkAndListsWhatCan) {
  const auto refusal = [](const DistributionSource& source) {
    const absl::Status status = FastestCpu().Prepare({source, ValuesSink()}).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  };
  for (const Engine engine : {Engine::kPhilox, Engine::kXorwow, kPlain}) {
    EXPECT_THAT(refusal(On(engine, Source("gamma", {{"shape", 2.0}, {"scale", 1.0}}))),
                AllOf(HasSubstr("gamma is not allowed"), HasSubstr("normal, ")));
  }
  EXPECT_THAT(refusal(On(Engine::kXorwow, Words(), 2)), HasSubstr("dimensions = 2"));
  EXPECT_THAT(refusal(On(kPlain, Words(), 0)), HasSubstr("dimensions = 0"));
  EXPECT_THAT(refusal(On(kPlain, Words(), kSobolDimensions + 1)), HasSubstr("21201"));
}

}  // namespace
}  // namespace variate
