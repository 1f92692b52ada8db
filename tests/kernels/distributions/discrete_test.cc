// The integer samplers, checked by calculation on chosen words.
#include <map>
#include <numbers>
#include <random>

#include "gtest/gtest.h"
#include "kernels/job/samplers.h"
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

// The probability of lam + excess. Large rates use Stirling's series, since the terms of the plain
// formula cancel.
long double Mass(long double lam, long double excess) {
  const long double count = lam + excess;
  if (count < 0) return 0;
  if (lam < 1e6) {
    return count == 0 ? std::exp(-lam)
                      : std::exp(count * std::log(lam) - lam - std::lgamma(count + 1));
  }
  long double deviance = 0;
  for (int power = 14; power >= 2; --power) {
    deviance += lam * std::pow(-excess / lam, power) / (power * (power - 1));
  }
  return std::exp(-deviance - 1 / (12 * count)) /
         std::sqrt(2 * std::numbers::pi_v<long double> * count);
}

TEST(PoissonTest, ProbabilitiesAreRight) {
  for (const double lam : {1e-9, 0.5, 10.7, 15.0, 300.0, 131072.0, 1e6, 1e12, 9.2e18}) {
    for (double z = -12; z <= 12; z += 0.125) {
      const long double count =
          std::floor(lam + z * (std::sqrt(static_cast<long double>(lam)) + 1));
      const long double exact = Mass(lam, count - lam);
      if (exact < 1e-290) continue;
      EXPECT_NEAR(samplers::PoissonProbability(lam, count, count - lam) / exact, 1, 1e-11)
          << lam << " " << count;
    }
  }
}

using Tabled = samplers::TabledPoisson<int64_t>;

// How many of the 2^32 words lead to each index.
std::map<uint32_t, uint64_t> WordsByIndex(const Tabled& table) {
  std::map<uint32_t, uint64_t> words;
  const uint64_t cells = table.mask + 1;
  for (uint32_t i = 0; i < cells; ++i) {
    words[i] += table.cells[i] / cells;
    words[table.cells[i] & table.mask] += (uint64_t{1} << 32) / cells - table.cells[i] / cells;
  }
  return words;
}

constexpr double kTabledRates[] = {0, 1e-12, 1e-3, 1, 10.7, 255.5, 5000, 131072};

TEST(PoissonTest, TheTableAndTheEscapesHatCoverEveryProbability) {
  for (const double lam : kTabledRates) {
    std::vector<uint32_t> cells;
    const Tabled table = Tabled::Build({lam}, static_cast<uint32_t>(lam), cells);
    ASSERT_LE(cells.size(), kMaxCells);
    std::map<uint32_t, uint64_t> words = WordsByIndex(table);
    const int64_t size = table.size;
    const int64_t step = size / 8 + 1;
    long double still_due = 0;
    for (int64_t index = -40 * step; index < size + 40 * step; ++index) {
      const bool inside = index >= 0 && index < size;
      const long double due =
          std::ldexp(Mass(lam, table.first + index - 0.0L - lam), 32) - (inside ? words[index] : 0);
      const int64_t beyond = inside ? 0 : index < 0 ? -1 - index : index - size;
      ASSERT_GE(due, 0) << lam << " " << index;
      ASSERT_LE(due, std::ldexp(Tabled::kMostDue + 1e-4, -beyond / step)) << lam << " " << index;
      still_due += due;
    }
    EXPECT_NEAR(words[table.size] / still_due, 1, 1e-7) << lam;
  }
}

TEST(PoissonTest, ACellSplitsItsWordsAtItsThreshold) {
  std::vector<uint32_t> cells;
  const Tabled table = Tabled::Build({10.7}, 10, cells);
  for (uint32_t i = 0; i <= table.mask; ++i) {
    const uint32_t threshold = cells[i] & ~table.mask;
    EXPECT_EQ(TryFrom(table, {threshold | i}).value, table.first + (cells[i] & table.mask));
    if (threshold > 0) {
      EXPECT_EQ(TryFrom(table, {(threshold - table.mask - 1) | i}).value, table.first + i);
    }
  }
}

TEST(PoissonTest, TheEscapeGivesEachValueWhatItIsStillDue) {
  constexpr int kDraws = 300'000;
  for (const double lam : {1e-3, 10.7, 60.0}) {
    std::vector<uint32_t> cells;
    const Tabled table = Tabled::Build({lam}, static_cast<uint32_t>(lam), cells);
    std::map<uint32_t, uint64_t> words = WordsByIndex(table);
    std::map<int64_t, int> counts;
    for (int i = 0; i < kDraws; ++i) {
      ScriptedWords script({table.size}, i);
      ++counts[table.Sample(PlainTables(), script)];
    }
    for (int64_t value = -1; value < 200; ++value) {
      const uint64_t index = value - table.first;
      const long double due =
          std::ldexp(Mass(lam, value - 0.0L - lam), 32) - (index < table.size ? words[index] : 0);
      const double expected = kDraws * due / words[table.size];
      EXPECT_NEAR(counts[value], expected, 5 * std::sqrt(expected) + (expected > 1e-3 ? 2 : 0))
          << lam << " " << value;
    }
  }
}

TEST(PoissonTest, TheSearchSwitchesWhereTheProbabilitiesAddUpTo) {
  // The words of a number in (0, 1), to 128 bits.
  const auto script = [](long double level) {
    const long double high = std::ldexp(level, 64);
    const auto low = static_cast<uint64_t>(std::ldexp(high - std::floor(high), 64));
    return std::pair(static_cast<uint64_t>(high),
                     std::vector<uint32_t>{uint32_t(low >> 32), uint32_t(low), 0, 0});
  };
  for (const double lam : {1e-12, 1e-3, 0.7, 10.7, 31.999}) {
    const samplers::SmallPoisson<int64_t> sampler = {lam, Exp(lam)};
    for (int count = 0; Mass(lam, count + 1.0L - lam) > 1e-17; ++count) {
      long double up_to = 0;
      long double above = 0;
      for (int i = 0; i < 300; ++i) (i <= count ? up_to : above) += Mass(lam, i - 0.0L - lam);
      const long double margin =
          2e-7 * std::min(Mass(lam, count - 0.0L - lam), Mass(lam, count + 1.0L - lam));
      const auto at = [&](long double shift) {
        const auto [bits, rest] = script(up_to < above ? up_to + shift : above - shift);
        return SampleFrom(sampler, Then(Split(up_to < above ? bits : ~bits), rest));
      };
      EXPECT_EQ(at(-margin), count) << lam;
      EXPECT_EQ(at(margin), count + 1) << lam;
    }
  }
  EXPECT_EQ(SampleFrom(samplers::SmallPoisson<int64_t>{0, 1}, {~0u, ~0u}), 0);
}

TEST(PoissonTest, AtLargeRatesTheProbabilityLiesBetweenSqueezeAndHatAndDecides) {
  std::mt19937_64 random(1);
  std::vector<double> rates = {5000, 131072.001, 131073.9, 5e5 + 0.5, 1e6,
                               1e8,  1e10,       1e15,     1e17,      9.2e18};
  for (int i = 0; i < 150; ++i)
    rates.push_back(Poisson<int64_t>::kMaxSearchedRate + 0.0113 * i * i);
  for (const double lam : rates) {
    const auto sampler = samplers::LargePoisson<int64_t>::Of(lam);
    for (int i = 0; i < (lam > 1000 ? 40'000 : 2000); ++i) {
      const uint64_t bits = random() | 1;
      const auto script = [&](uint32_t level) { return Then(Split(bits), {level, 5}); };
      const auto [count, squeezable] = TryFrom(sampler, script(0));
      const double from_end = std::abs(static_cast<double>(static_cast<int64_t>(bits))) * 0x1p-64;
      const long double limit =
          std::ldexp(Mass(lam, count - 0.0L - lam), 32) / sampler.Hat(from_end);
      ASSERT_LT(limit + 2, 0x1p32) << lam << " " << from_end;
      ASSERT_GE(limit, squeezable ? sampler.squeeze : 0) << lam << " " << from_end;
      ASSERT_GT(WordsTaken(sampler, script(limit + 1.5)), 7);
      if (limit >= 2) {
        ASSERT_EQ(SampleFrom(sampler, script(limit - 1.5)), count);
      }
    }
  }
}

}  // namespace
}  // namespace variate
