// The samplers that the distributions on the counts share, checked by calculation.
#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <random>
#include <utility>

#include "gtest/gtest.h"
#include "tests/kernels/distributions/scripted_words.h"
#include "variate/discrete.h"

namespace variate {
namespace {

using samplers::CountMass;
using enum CountMass::Kind;

std::string NameOf(const CountMass& mass) {
  return std::format("kind {} ({}, {}, {})", static_cast<int>(mass.kind), mass.a, mass.b, mass.c);
}

// Probability(k + 1) / Probability(k), from the definitions.
long double Ratio(const CountMass& mass, long double k) {
  const long double a = mass.a, b = mass.b, c = mass.c;
  switch (mass.kind) {
    case kBinomial:
      return (a - k) * b / ((k + 1) * (1 - b));
    case kGeometric:
      return 1 - a;
    case kHypergeometric:
      return (a - k) * (c - k) / ((k + 1) * (b - c + k + 1));
    case kLogseries:
      return a * k / (k + 1);
    case kNegativeBinomial:
      return (a + k) * (1 - b) / (k + 1);
    case kPoisson:
      return a / (k + 1);
    case kZipf:
      break;
  }
  return std::exp(-a * std::log1p(1 / k));
}

// The probabilities down to 1e-60 of the mode's, from their ratios alone.
std::map<int64_t, long double> Masses(const CountMass& mass, int64_t mode) {
  const int64_t lowest = mass.kind == kGeometric || mass.kind == kLogseries || mass.kind == kZipf;
  std::map<int64_t, long double> masses;
  long double total = 0;
  long double each = 1;
  for (int64_t k = mode; each > 1e-60L; each *= Ratio(mass, k++)) total += masses[k] = each;
  each = 1;
  for (int64_t k = mode - 1; k >= lowest && (each /= Ratio(mass, k)) > 1e-60L; --k) {
    total += masses[k] = each;
  }
  for (auto& [k, share] : masses) share /= total;
  return masses;
}

struct Example {
  CountMass mass;
  double near_mode;

  int64_t mode() const { return samplers::ModeOf(mass, near_mode); }
};

// Those that get alias tables, up to the widest.
constexpr Example kNarrow[] = {
    {{kPoisson, 0}, 0},
    {{kPoisson, 1e-12}, 0},
    {{kPoisson, 1e-3}, 0},
    {{kPoisson, 10.7}, 10},
    {{kPoisson, 255.5}, 255},
    {{kPoisson, 131072}, 131072},
    {{kBinomial, 0, 0.5}, 0},
    {{kBinomial, 14, 0.01}, 0},
    {{kBinomial, 1000, 0.999000999000999}, 999},
    {{kBinomial, 524288, 0.5}, 262144},
    {{kBinomial, 9e15, 1e-15}, 9},
    {{kGeometric, 1}, 1},
    {{kGeometric, 0.999}, 1},
    {{kGeometric, 1 / 256.0}, 1},
    {{kHypergeometric, 5, 20, 22}, 4},
    {{kHypergeometric, 15, 1e6, 15}, 0},
    {{kHypergeometric, 1048575, 1048575, 1048575}, 524287},
    {{kHypergeometric, 100, 9e15, 4e14}, 4},
    {{kNegativeBinomial, 1, 0.0039}, 0},
    {{kNegativeBinomial, 1.5, 0.0048}, 103},
    {{kNegativeBinomial, 7.25, 0.999}, 0},
    {{kNegativeBinomial, 1e12, 1 - 1e-11}, 10},
};

constexpr Example kWide[] = {
    {{kPoisson, 131072.5}, 131072},
    {{kPoisson, 1e10}, 1e10},
    {{kPoisson, 9.2e18}, 9.2e18},
    {{kBinomial, 9e15, 0.6}, 5.4e15},
    {{kBinomial, 1e12, 1 - 1e-11}, 1e12 - 10},
    {{kGeometric, 0.0039}, 1},
    {{kGeometric, 1.1e-17}, 1},
    {{kHypergeometric, 6e15, 3e15, 1.5e15}, 1e15},
    {{kLogseries, 0}, 1},
    {{kLogseries, 0.9}, 1},
    {{kLogseries, 1 - 0x1p-53}, 1},
    {{kNegativeBinomial, 1e-9, 1e-15}, 0},
    {{kNegativeBinomial, 1.25, 0x1p-24}, 0x1p22},
    {{kNegativeBinomial, 1e15, 0x1p-12}, 4095 * (1e15 - 1)},
    {{kZipf, 1 + 0x1p-52}, 1},
    {{kZipf, 2}, 1},
    {{kZipf, 1e300}, 1},
};

TEST(CountMassTest, ProbabilitiesAreThoseThatTheirRatiosGive) {
  for (const Example& example : kNarrow) {
    for (const auto& [k, exact] : Masses(example.mass, example.mode())) {
      ASSERT_NEAR(example.mass.Probability(k) / exact, 1, 1e-11) << NameOf(example.mass) << k;
    }
  }
}

// Over a stride, the logarithms of the ratios add up by the midpoint rule.
TEST(CountMassTest, FarApartProbabilitiesHaveTheRightRatioAtTheLargestParameters) {
  for (const Example& example : kWide) {
    if (example.near_mode < 1e15) continue;
    const int64_t stride =
        static_cast<int64_t>(0.01 / example.mass.Probability(example.mode())) | 1;
    for (const int sign : {-1, 1}) {
      long double exact = example.mass.Probability(example.mode());
      for (int64_t k = example.mode(); exact > 1e-25; k += sign * stride) {
        ASSERT_NEAR(example.mass.Probability(k) / exact, 1, 2e-7) << NameOf(example.mass) << k;
        const int64_t middle = k + (sign * stride - 1) / 2;
        exact *= std::pow(Ratio(example.mass, middle), sign * stride);
      }
    }
  }
}

// How many of the 2^32 words lead to each index.
std::vector<uint64_t> WordsByIndex(const uint32_t* cells, uint64_t count) {
  std::vector<uint64_t> words(count);
  for (uint32_t i = 0; i < count; ++i) {
    words[i] += cells[i] / count;
    words[cells[i] % count] += (uint64_t{1} << 32) / count - cells[i] / count;
  }
  return words;
}

using Aliases = samplers::CountAliases<int64_t>;

TEST(AliasTableTest, TheTableAndTheEscapesHatCoverEveryProbability) {
  for (const Example& example : kNarrow) {
    SCOPED_TRACE(NameOf(example.mass));
    std::vector<uint32_t> cells;
    const Aliases table = Aliases::Build(example.mass, example.mode(), cells);
    ASSERT_LE(cells.size(), kMaxCells);
    const std::vector<uint64_t> words = WordsByIndex(table.cells, table.mask + 1);
    const int64_t size = table.size;
    long double still_due = 0;
    for (const auto& [k, exact] : Masses(example.mass, example.mode())) {
      const int64_t index = k - table.first;
      const bool inside = index >= 0 && index < size;
      const long double due = std::ldexp(exact, 32) - (inside ? words[index] : 0);
      const int64_t beyond = inside ? 0 : index < 0 ? -1 - index : index - size;
      ASSERT_GE(due, 0) << k;
      ASSERT_LE(due, std::ldexp(Aliases::kMostDue + 1e-4, -beyond / (size / 8 + 1))) << k;
      still_due += due;
    }
    EXPECT_NEAR(words[table.size] / still_due, 1, 1e-7);
  }
}

TEST(AliasTableTest, ACellSplitsItsWordsAtItsThreshold) {
  std::vector<uint32_t> cells;
  const Aliases table = Aliases::Build({kPoisson, 10.7}, 10, cells);
  for (uint32_t i = 0; i <= table.mask; ++i) {
    const uint32_t threshold = cells[i] & ~table.mask;
    EXPECT_EQ(TryFrom(table, {threshold | i}).value, table.first + (cells[i] & table.mask));
    if (threshold > 0) {
      EXPECT_EQ(TryFrom(table, {(threshold - table.mask - 1) | i}).value, table.first + i);
    }
  }
}

TEST(AliasTableTest, TheEscapeGivesEachValueWhatItIsStillDue) {
  constexpr int kDraws = 300'000;
  for (const double lam : {1e-3, 10.7, 60.0}) {
    std::vector<uint32_t> cells;
    const Aliases table = Aliases::Build({kPoisson, lam}, static_cast<uint32_t>(lam), cells);
    const std::vector<uint64_t> words = WordsByIndex(table.cells, table.mask + 1);
    auto masses = Masses({kPoisson, lam}, static_cast<int64_t>(lam));
    std::map<int64_t, int> counts;
    for (int i = 0; i < kDraws; ++i) {
      ScriptedWords script({table.size}, i);
      ++counts[table.Sample(PlainTables(), script)];
    }
    for (int64_t value = -1; value < 200; ++value) {
      const uint64_t index = value - table.first;
      const long double due =
          std::ldexp(masses[value], 32) - (index < table.size ? words[index] : 0);
      const double expected = kDraws * due / words[table.size];
      EXPECT_NEAR(counts[value], expected, 5 * std::sqrt(expected) + (expected > 1e-3 ? 2 : 0))
          << lam << " " << value;
    }
  }
}

TEST(StaircaseTest, StepsCoverAllCountsAndFloorAndCapGiveEachItsProbability) {
  std::mt19937_64 random(1);
  for (const Example& example : kWide) {
    SCOPED_TRACE(NameOf(example.mass));
    std::vector<uint32_t> cells;
    const auto table = samplers::Staircase<int64_t>::Build(example.mass, example.mode(), cells);
    ASSERT_LE(cells.size(), kMaxCells);
    const uint32_t steps = table.steps;
    const std::vector<uint64_t> words = WordsByIndex(table.cells, 2 * steps);
    std::map<uint64_t, uint64_t> widths;
    uint64_t in_caps = 0;
    for (uint32_t i = 0; i < steps; ++i) {
      const samplers::Step<uint64_t> step = {uint64_t{cells[3 * steps + i]} << 32 |
                                             cells[2 * steps + i]};
      in_caps += words[steps + i];
      if (step.name == 0) {
        ASSERT_EQ(words[i], 0);
        continue;
      }
      const uint64_t width = widths[step.start()] = step.spread() + 1;
      for (const uint64_t place : {uint64_t{0}, random() % width, width - 1}) {
        const auto count = static_cast<int64_t>(step.start() + place);
        const double due = example.mass.Probability(count) * table.stairs.scale * width;
        const double margin = due * 1e-7;
        ASSERT_LE(words[i], due + margin) << count;
        ASSERT_GE(words[i] + words[steps + i], due - margin) << count;
        if (words[steps + i] == 0) continue;
        const auto accepts = [&](double level) {
          return CapAccepts(table.stairs, step, count, (level - words[i]) / words[steps + i]);
        };
        ASSERT_TRUE(due < 1e-300 || accepts(due - margin)) << count;
        ASSERT_FALSE(accepts(due + margin)) << count;
      }
    }
    uint64_t covered = 0;
    for (const auto& [start, width] : widths)
      ASSERT_EQ(std::exchange(covered, start + width), start);
    EXPECT_EQ(covered, uint64_t{1} << 63);
    EXPECT_LT(in_caps * 0x1p-32, example.mass.a < 1.1 && example.mass.b == 0 ? 0.05 : 0.015);
  }
}

TEST(StaircaseTest, WideStepsFillAllTheirBits) {
  Geometric<int64_t>{1.1e-17}.WithSampler([](const auto& sampler) {
    int ones[40] = {};
    for (uint64_t offset = 0; offset < 4000; ++offset) {
      const int64_t value = SampleAt(sampler, {.offset = offset});
      for (int bit = 0; bit < 40; ++bit) ones[bit] += value >> bit & 1;
    }
    for (const int count : ones) EXPECT_NEAR(count, 2000, 160);
  });
}

// Expects the value to step from k to k + 1 at the sum of the probabilities up to k, to a small
// share of either's probability. `sample(from_top, share)` is for the uniform number that far from
// an end.
void ExpectSteps(const Example& example, long double least, auto sample) {
  SCOPED_TRACE(NameOf(example.mass));
  auto masses = Masses(example.mass, example.mode());
  for (const bool from_top : {false, true}) {
    const int step = from_top ? -1 : 1;
    long double sum = 0;
    for (int64_t k = from_top ? masses.rbegin()->first : masses.begin()->first;
         (sum += masses[k]) <= 0.5; k += step) {
      const long double margin = 2e-7 * std::min(masses[k], masses[k + step]);
      if (margin < 2e-7 * least) continue;
      ASSERT_EQ(sample(from_top, sum - margin), k);
      ASSERT_EQ(sample(from_top, sum + margin), k + step);
    }
  }
}

TEST(InverseTableTest, StepsWhereTheProbabilitiesAddUpTo) {
  std::vector<Example> examples = {{{kLogseries, 0.99}, 1}, {{kZipf, 14}, 1}};
  examples.insert(examples.end(), std::begin(kNarrow), std::end(kNarrow));
  for (const Example& example : examples) {
    samplers::WithInverseCountTable<int64_t>(
        example.mass, example.near_mode, [&](const auto& table) {
          ExpectSteps(example, 1e-35, [&](bool from_top, long double share) {
            std::vector<uint32_t> script = Digits(share);
            for (uint32_t& word : script) word = from_top ? ~word : word;
            const int64_t value = SampleFrom(table, script);
            for (const uint32_t word : {script[0] - 1, script[0], script[0] + 1}) {
              const auto attempt = TryFrom(table, {word});
              if (!attempt.accepted) continue;
              EXPECT_EQ(attempt.value, SampleFrom(table, {word}));
              EXPECT_EQ(WordsTaken(table, {word}), 1);
            }
            return value;
          });
        });
  }
}

TEST(InverseTableTest, GivesTinyWeightsTheirShareAndZerosNone) {
  const double weights[] = {0, 1e308, 0, 0, 1e308 * 0x1p-100, 0, 1e308, 0};
  std::vector<uint32_t> cells;
  const auto table = samplers::InverseTable<int32_t>::Build(weights, 0, cells);
  constexpr uint32_t kHalf = 1u << 31;
  EXPECT_EQ(SampleFrom(table, {0, 0, 0, 0, 0}), 1);
  EXPECT_EQ(SampleFrom(table, {kHalf - 1, ~0u, ~0u, 0u - (1u << 27) - 1, ~0u}), 1);
  EXPECT_EQ(SampleFrom(table, {kHalf - 1, ~0u, ~0u, 0u - (1u << 27), 0}), 4);
  EXPECT_EQ(SampleFrom(table, {kHalf - 1, ~0u, ~0u, ~0u, ~0u}), 4);
  EXPECT_EQ(SampleFrom(table, {kHalf, 0, 0, 0, 0}), 6);
  EXPECT_EQ(SampleFrom(table, {~0u, ~0u, ~0u, ~0u, ~0u}), 6);
}

template <typename Law>
void ExpectSearchSteps(const Law& law, const CountMass& mass) {
  const samplers::CountSearch<int64_t, Law> sampler = {law, {}, law.InverseOfFirst()};
  ExpectSteps({mass, law.mean()}, 1e-17, [&](bool from_top, long double share) {
    std::vector<uint32_t> script = Digits(share);
    std::swap(script[0], script[1]);
    for (const int i : {0, 1}) script[i] = from_top ? ~script[i] : script[i];
    return SampleFrom(sampler, script);
  });
}

TEST(CountSearchTest, StepsWhereTheProbabilitiesAddUpTo) {
  for (const double lam : {1e-12, 1e-3, 0.7, 10.7, 15.999}) {
    ExpectSearchSteps(samplers::PoissonLaw{lam}, {kPoisson, lam});
    ExpectSearchSteps(samplers::BinomialLaw{9e15, lam / 9e15}, {kBinomial, 9e15, lam / 9e15});
    ExpectSearchSteps(samplers::BinomialLaw{63, lam / 32}, {kBinomial, 63, lam / 32});
  }
  for (const samplers::HypergeometricLaw law : {samplers::HypergeometricLaw{1, 1, 1},
                                                {127, 127, 127},
                                                {60, 9e15, 4e15},
                                                {1e8, 1e15, 1e8}}) {
    ExpectSearchSteps(law, {kHypergeometric, law.good, law.bad, law.taken});
  }
  Poisson<int64_t>{0}.WithDirectSampler(
      [](const auto& sampler) { EXPECT_EQ(SampleFrom(sampler, {~0u, ~0u}), 0); });
}

template <typename Law>
void ExpectSqueezeAndHatHoldAndDecide(const Law& law, std::mt19937_64& random) {
  if (law.variance() < samplers::kLeastRejectionVariance) return;
  SCOPED_TRACE(std::format("mean {}, variance {}", law.mean(), law.variance()));
  using Sampler = samplers::TransformedRejection<int64_t, Law>;
  const Sampler sampler = Sampler::Of(law, {});
  for (int i = 0; i < 600; ++i) {
    const uint64_t bits = random() | 1;
    const auto script = [&](uint32_t level) { return Then(Split(bits), {level, 5}); };
    const auto [count, squeezable] = TryFrom(sampler, script(0));
    const double from_end = std::abs(static_cast<double>(static_cast<int64_t>(bits))) * 0x1p-64;
    const double probability = ProbabilityOf(law, count);
    const double limit = std::ldexp(probability, 32) / sampler.Hat(from_end);
    ASSERT_LT(limit, 0.9995 * 0x1p32) << from_end;
    ASSERT_GE(limit, squeezable ? 1.001 * sampler.squeeze : 0) << from_end;
    ASSERT_GT(WordsTaken(sampler, script(limit + 1.5)), 7);
    if (limit < 2) continue;
    ASSERT_EQ(SampleFrom(sampler, script(limit - 1.5)), count);
    ASSERT_NEAR(law.template Probability<float>(count) / probability, 1, Sampler::kRoughness / 4);
  }
}

TEST(TransformedRejectionTest, TheProbabilityLiesBetweenSqueezeAndHatAndDecides) {
  std::mt19937_64 random(1);
  const auto uniform = [&] { return static_cast<double>(random()) * 0x1p-64; };
  for (int i = 0; i < 600; ++i) {
    const double variance = 16 / std::pow(uniform(), i % 10 == 0 ? 10 : 1);
    const double p = uniform() / 2;
    const double good = uniform() / 2;
    const double n = std::ceil(variance / p / (1 - p));
    const double total = std::ceil(n / good / (1 - good));
    if (total >= 0x1p53) continue;
    ExpectSqueezeAndHatHoldAndDecide(samplers::PoissonLaw{variance}, random);
    ExpectSqueezeAndHatHoldAndDecide(samplers::BinomialLaw{n, p}, random);
    const double ngood = std::floor(total * good);
    ExpectSqueezeAndHatHoldAndDecide(
        samplers::HypergeometricLaw{ngood, total - ngood, std::floor(total * p)}, random);
  }
  for (const double lam : {16.0, 1e17, 9.2e18}) {
    ExpectSqueezeAndHatHoldAndDecide(samplers::PoissonLaw{lam}, random);
  }
  ExpectSqueezeAndHatHoldAndDecide(samplers::BinomialLaw{9e15, 0.5}, random);
  ExpectSqueezeAndHatHoldAndDecide(samplers::HypergeometricLaw{4e15, 5e15, 4.5e15}, random);
}

}  // namespace
}  // namespace variate
