#include "variate/engines/xorwow.h"

#include <algorithm>
#include <cmath>

#include "gmock/gmock.h"
#include "kernels/job/xorwow_jumps.h"
#include "kernels/job/xorwow_pool.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/engines/feeding.h"
#include "variate/distributions/word_uniform.h"

namespace variate {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr Engine kXorwow = Engine::kXorwow;

using XorwowTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(XorwowTest);

TEST_P(XorwowTest, GivesTheUniformsThatCurandIsKnownFor) {
  const auto three = [&](uint64_t seed, uint64_t offset) {
    return Draw<float>(backend(), On(kXorwow, UnitUniform()), {kXorwow, seed, 0, offset}, 3);
  };
  EXPECT_THAT(three(0, 0), ElementsAre(0.74021935f, 0.9209938f, 0.03902049f));
  EXPECT_THAT(three(0, 3), ElementsAre(0.9689629f, 0.92514056f, 0.4463501f));
  EXPECT_THAT(three(123, 0), ElementsAre(0.48431787f, 0.40131402f, 0.79087174f));
  EXPECT_THAT(three(123, 6), ElementsAre(0.048817795f, 0.57627815f, 0.8071622f));
  EXPECT_THAT(three(123, 0), ElementsAre(0.48431787f, 0.40131402f, 0.79087174f));
}

TEST_P(XorwowTest, ContinuesAsItRebuildsAlsoAfterAnEviction) {
  const DistributionSource words = On(kXorwow, Words());
  const Address start = {kXorwow, 9, 3, (uint64_t{1} << 50) - 5};
  const auto whole = Draw<uint32_t>(backend(), words, start, 5'000'000);
  uint64_t done = 0;
  for (const uint64_t count : {2, 3, 4096, 1, 4095, 2'097'152, 10'000, 2'500'000}) {
    EXPECT_TRUE(std::ranges::equal(Draw<uint32_t>(backend(), words, Advance(start, done), count),
                                   std::span(whole).subspan(done, count)))
        << count << " from " << done;
    done += count;
    for (uint64_t seed = 0; count == 4095 && seed <= XorwowPool::kCapacity; ++seed) {
      DrawBytes(backend(), words, {kXorwow, seed}, 1);
    }
  }
}

TEST_P(XorwowTest, EachValueRisesWithItsOwnWord) {
  constexpr uint64_t kCount = 100'000;
  const Address address = {kXorwow, 4, 0, 3};
  const auto words = Draw<uint32_t>(backend(), On(kXorwow, Words()), address, kCount);
  const auto wide = Draw<double>(backend(), On(kXorwow, UnitNormal()), address, kCount);
  const auto narrow = Draw<float>(backend(), On(kXorwow, UnitNormal()), address, kCount);
  for (uint64_t i = 0; i < kCount; ++i) {
    ASSERT_NEAR(std::erfc(-wide[i] / std::sqrt(2)) * 0x1p31, words[i] + 0.5, 0.5001) << i;
    ASSERT_NEAR(narrow[i], wide[i], 1e-4) << i;
  }
}

TEST(XorwowJumpTest, EqualsStepping) {
  XorwowState<uint32_t> state = XorwowSeed(7).FirstState();
  for (uint64_t row = 0; row < 3000; ++row, state.Step()) {
    if (row % 97 != 0) continue;
    EXPECT_THAT(FirstLaneState({kXorwow, 7, 0, row * kXorwowLanes}).word,
                ElementsAreArray(state.word));
  }
}

TEST(XorwowJumpTest, TheNextSubsequenceStartsWhereTheLanesEnd) {
  const XorwowJump all_lanes = JumpsInStepsOf(67, kXorwowLanes + 1).back();
  EXPECT_THAT(FirstLaneState({kXorwow, 7, 41}).After(all_lanes.terms).word,
              ElementsAreArray(FirstLaneState({kXorwow, 7, 42}).word));
}

TEST(XorwowPoolTest, GivesBackWhatContinuesAndIsBounded) {
  XorwowPool pool;
  EXPECT_EQ(pool.Take({kXorwow}).buffer, nullptr);
  for (uint64_t seed = 0; seed <= XorwowPool::kCapacity; ++seed) {
    pool.Keep({kXorwow, seed, 0, 5000}, MustAllocate(FastestCpu(), 1));
  }
  EXPECT_TRUE(pool.Take({kXorwow, 1, 0, 5000}).continues);
  EXPECT_FALSE(pool.Take({kXorwow, 1, 0, 5000}).continues);
  EXPECT_FALSE(pool.Take({kXorwow, 0, 0, 5000}).continues);
  EXPECT_FALSE(pool.Take({kXorwow, 2, 0, 9000}).continues);
  EXPECT_FALSE(pool.Take({kXorwow, 2, 1, 5000}).continues);
}

TEST(XorwowUniformTest, LiesAboveLowAndReachesHigh) {
  const auto ends = [](Uniform<float> uniform) {
    return uniform.WithSampler([](const auto& usual) {
      const uint32_t words[] = {0, ~0u};
      GivenWords given = {words};
      const auto sampler = samplers::WordUniform<float>::Of(usual);
      return std::vector{sampler.Sample(0, given), sampler.Sample(0, given)};
    });
  };
  EXPECT_THAT(ends({0, 1}), ElementsAre(0x1p-33f, 1));
  EXPECT_THAT(ends({1, 3}), ElementsAre(std::nextafter(1.0f, 2.0f), 3));
  EXPECT_THAT(ends({2, 2}), ElementsAre(2, 2));
}

}  // namespace
}  // namespace variate
