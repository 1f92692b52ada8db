// Integers, Bernoulli trials and geometric counts, checked by calculation on chosen words.
#include "variate/discrete.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gtest/gtest.h"
#include "tests/kernels/distributions/scripted_words.h"

namespace variate {
namespace {

TEST(IntegersTest, EveryValueGetsTheSameNumberOfWords) {
  for (const uint32_t size : {3u, 1000u, 1'000'003u, 3'000'000'000u}) {
    const auto sampler = samplers::Integers<int64_t, uint32_t>::Spanning(-5, size - 1);
    for (const uint64_t value : {0u, 1u, size / 2, size - 1}) {
      // Only the first of the words that map to a value can be rejected.
      const uint64_t first = ((value << 32) + size - 1) / size;
      const uint64_t end = (((value + 1) << 32) + size - 1) / size;
      const auto attempt = TryFrom(sampler, {static_cast<uint32_t>(first)});
      EXPECT_EQ(attempt.value, static_cast<int64_t>(value) - 5);
      EXPECT_EQ(end - first - !attempt.accepted, (uint64_t{1} << 32) / size);
    }
  }
}

TEST(IntegersTest, AWholeTypesRangeIsReached) {
  constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  Integers<int64_t>{kMin, kMax}.WithSampler([&](const auto& sampler) {
    EXPECT_EQ(SampleFrom(sampler, {0, 0}), kMin);
    EXPECT_EQ(SampleFrom(sampler, {~0u, ~0u}), kMax);
  });
  Integers<uint32_t>{0, ~0u}.WithSampler(
      [](const auto& sampler) { EXPECT_EQ(SampleFrom(sampler, {~0u}), ~0u); });
}

TEST(IntegersTest, InversionStepsExactlyAtEachShare) {
  for (const uint64_t size : {3ul, 1000ul, 3'000'000'000ul, 10'000'000'000'000'000'001ul}) {
    const samplers::InverseIntegers<uint64_t> sampler = {5, size};
    for (const uint64_t value : {uint64_t{1}, size / 2 + 1, size - 1}) {
      // The digits of value / size, to 128 bits.
      const __uint128_t scaled = __uint128_t{value} << 64;
      const auto high = static_cast<uint64_t>(scaled / size);
      const auto low = static_cast<uint64_t>((scaled % size << 64) / size);
      const auto first = static_cast<uint32_t>(high >> 32);
      const std::vector<uint32_t> start = {first, static_cast<uint32_t>(high)};
      EXPECT_EQ(SampleFrom(sampler, Then(start, Split(low))), 5 + value - 1);
      EXPECT_EQ(SampleFrom(sampler, Then(start, Split(low + 1))), 5 + value);
      EXPECT_FALSE(TryFrom(sampler, {first}).accepted);
    }
  }
  EXPECT_EQ(SampleFrom(samplers::InverseIntegers<uint64_t>{0, 0}, {~0u, ~0u}), ~uint64_t{0});
}

TEST(BernoulliTest, TheShareOfOnesIsExactlyP) {
  for (const double p : {1e-300, 1e-10, 0.3, 1 - 1e-15}) {
    Bernoulli<int32_t>{p}.WithSampler([&](const auto& sampler) {
      EXPECT_EQ(std::ldexp(~sampler.split + sampler.part, -32), p);
      EXPECT_EQ(TryFrom(sampler, {sampler.split + 1}).value, sampler.split != ~0u);
      EXPECT_EQ(TryFrom(sampler, {sampler.split - 1}).value, sampler.split == 0);
      if (p < 1e-200) return;
      EXPECT_EQ(SampleFrom(sampler, Then({sampler.split}, Digits(sampler.part * (1 - 1e-14)))), 1);
      EXPECT_EQ(SampleFrom(sampler, Then({sampler.split}, Digits(sampler.part * (1 + 1e-14)))), 0);
    });
  }
  Bernoulli<int64_t>{0}.WithSampler([](const auto& sampler) {
    EXPECT_EQ(SampleFrom(sampler, Then({~0u}, std::vector<uint32_t>(40))), 0);
  });
  Bernoulli<int64_t>{1}.WithSampler(
      [](const auto& sampler) { EXPECT_EQ(SampleFrom(sampler, {0, ~0u, ~0u, ~0u}), 1); });
}

TEST(GeometricTest, InversionStepsWhereTheProbabilitiesAddUpTo) {
  for (const double p : {1 - 1e-9, 0.5, 0.01, 0x1p-23, 0x1.ffp-24, 1e-12, 1.1e-17}) {
    const long double rate = -std::log1p(-static_cast<long double>(p));
    const auto sampler = samplers::Geometric<int64_t>::Of(-Log1p(-p));
    const int64_t group = int64_t{1} << sampler.group_bits;
    EXPECT_TRUE(group == 1 || rate * group <= 0x1p-22) << p;
    // Up to probabilities of 1e-15 for a group.
    for (int64_t count = group; count * rate < std::log(1e15 * std::min(rate * group, 1.0L));
         count = 3 * count + group) {
      const auto at = [&](long double shift, uint64_t within) {
        const long double above =
            std::ldexp(std::exp(-rate * count - shift * std::min(rate * group, 1.0L)), 64);
        const auto whole = static_cast<uint64_t>(above);
        std::vector<uint32_t> script = Then(Split(~whole), Digits(above - whole));
        script.resize(WordsTaken(sampler, script) - (group > 1 ? 2 : 0));
        return SampleFrom(sampler, Then(script, Split(within)));
      };
      EXPECT_EQ(at(-2e-7, ~uint64_t{0}), count) << p;
      EXPECT_EQ(at(2e-7, 0), count + 1) << p;
    }
  }
}

}  // namespace
}  // namespace variate
