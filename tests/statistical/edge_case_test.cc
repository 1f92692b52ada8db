// Inputs of the kinds that other libraries have got wrong. Ranges are about five standard errors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "gmock/gmock.h"
#include "tests/kernels/backends.h"

namespace variate {
namespace {

using enum Dtype;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Le;

auto Between(uint64_t low, uint64_t high) { return AllOf(Ge(low), Le(high)); }

const DistributionSource& StandardNormal() {
  static const auto kSource = Source("normal", {{"loc", 0.0}, {"scale", 1.0}}, kFloat32);
  return kSource;
}

struct Reduced {
  double mean, variance, min, max;
  HistogramResult histogram;
};

Reduced Summarise(Backend& backend, const DistributionSource& source, uint64_t count,
                  EvenBins bins = {1, 0, 1}) {
  const ReductionResult result = Reduce(backend, source, AllStatistics(bins), {.seed = 11}, count);
  const auto real = [&](int i) {
    return std::visit([](auto value) { return static_cast<double>(value); }, result.statistics[i]);
  };
  return {real(1), real(2), real(3), real(4), result.histogram.value_or(HistogramResult())};
}

TEST(EdgeCaseTest, PoissonAtALargeRate) {
  const Reduced reduced = Summarise(FastestCpu(), Source("poisson", {{"lam", 1e10}}), 10'000);
  EXPECT_NEAR(reduced.mean, 1e10, 5000);
  EXPECT_NEAR(reduced.variance / 1e10, 1, 0.071);
}

TEST(EdgeCaseTest, PoissonIsNoNormalApproximation) {
  constexpr uint64_t kCount = 1 << 27;
  for (const double lam : {1000.0, 5000.0}) {
    const Reduced reduced = Summarise(FastestCpu(), Source("poisson", {{"lam", lam}}, kInt32),
                                      kCount, {1201, lam - 600.5, lam + 600.5});
    double third_moment = 0;
    double chi_square = 0;
    int terms = 0;
    for (int i = 0; i < 1201; ++i) {
      const double value = lam - 600 + i;
      const auto count = static_cast<double>(reduced.histogram.counts[i]);
      third_moment += count / kCount * std::pow(value - reduced.mean, 3);
      const double expected =
          kCount * std::exp(value * std::log(lam) - lam - std::lgamma(value + 1));
      if (expected < 50) continue;
      chi_square += std::pow(count - expected, 2) / expected;
      ++terms;
    }
    EXPECT_NEAR(chi_square, terms, 5 * std::sqrt(2 * terms));
    EXPECT_NEAR(third_moment / std::pow(reduced.variance, 1.5), 1 / std::sqrt(lam),
                5 * std::sqrt(6.0 / kCount));
  }
}

TEST(EdgeCaseTest, DegenerateParametersGiveConstants) {
  const auto draw = [](const DistributionSource& source) {
    return DrawWide(FastestCpu(), source, {}, 100'000);
  };
  EXPECT_THAT(draw(Source("poisson", {{"lam", 0.0}})), Each(0));
  EXPECT_THAT(draw(IntegersSource(-4, -3, kInt32)), Each(-4));
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    EXPECT_THAT(draw(Source("normal", {{"loc", 2.0}, {"scale", 0.0}}, dtype)), Each(2));
    EXPECT_THAT(draw(Source("lognormal", {{"mean", 0.0}, {"sigma", 0.0}}, dtype)), Each(1));
    EXPECT_THAT(draw(Source("exponential", {{"scale", 0.0}}, dtype)), Each(0));
    EXPECT_THAT(draw(Source("gamma", {{"shape", 0.0}, {"scale", 1.0}}, dtype)), Each(0));
    EXPECT_THAT(draw(Source("gamma", {{"shape", 1e-310}, {"scale", 1.0}}, dtype)), Each(0));
    EXPECT_THAT(draw(Source("gamma", {{"shape", 3.0}, {"scale", 0.0}}, dtype)), Each(0));
  }
}

TEST(EdgeCaseTest, IntegersHaveNoModuloBias) {
  const std::vector<int64_t> values =
      Draw<int64_t>(FastestCpu(), IntegersSource(0, 3'000'000'000, kInt64), {.seed = 1}, 1'000'000);
  EXPECT_THAT(std::ranges::count_if(values, [](int64_t x) { return x < 1'294'967'296; }),
              Between(429'180, 434'133));
}

TEST(EdgeCaseTest, IntegerValuesDoNotDependOnTheDtype) {
  for (const DistributionSource& source :
       {IntegersSource(3, 1000, kInt64), IntegersSource(3, 1'500'000'000, kInt64),
        Source("poisson", {{"lam", 10.7}}), Source("poisson", {{"lam", 1e9}})}) {
    EXPECT_TRUE(std::ranges::equal(Draw<int32_t>(FastestCpu(), source, {}, 10'000),
                                   Draw<int64_t>(FastestCpu(), source, {}, 10'000)));
  }
}

constexpr int kPairs = 1'000'000;

// The largest correlation of the values, or of their squares, at lags from -4 to 4.
double WorstCorrelation(std::vector<long double> a, std::vector<long double> b) {
  double worst = 0;
  for (int power = 1; power <= 2; ++power) {
    for (std::vector<long double>* values : {&a, &b}) {
      if (power == 2) std::ranges::for_each(*values, [](long double& x) { x *= x; });
      const long double mean = std::reduce(values->begin(), values->end()) / kPairs;
      std::ranges::for_each(*values, [&](long double& x) { x -= mean; });
    }
    const long double scale = std::sqrt(std::inner_product(a.begin(), a.end(), a.begin(), 0.0L) *
                                        std::inner_product(b.begin(), b.end(), b.begin(), 0.0L));
    for (int lag = -4; lag <= 4; ++lag) {
      const long double sum =
          std::inner_product(a.begin() + 4, a.end() - 4, b.begin() + 4 + lag, 0.0L);
      worst = std::max<double>(worst, std::abs(sum / scale));
    }
  }
  return worst;
}

TEST(EdgeCaseTest, RelatedStreamsAreUncorrelated) {
  const auto draw = [](const DistributionSource& source, const Address& address) {
    return DrawWide(FastestCpu(), source, address, kPairs);
  };
  const Address start = {.seed = 1, .subsequence = 5};
  const auto first = draw(StandardNormal(), start);
  EXPECT_LT(WorstCorrelation(first, draw(StandardNormal(), {.seed = 1, .subsequence = 6})), 0.005);
  EXPECT_LT(WorstCorrelation(first, draw(StandardNormal(), {.seed = 2, .subsequence = 5})), 0.005);
  EXPECT_LT(WorstCorrelation(first, draw(StandardNormal(), Child(start, 0))), 0.005);
  for (const DistributionSource& next : {Source("normal", {{"loc", 0.0}, {"scale", 1.0}}, kFloat64),
                                         Source("gamma", {{"shape", 2.5}, {"scale", 1.0}})}) {
    EXPECT_LT(WorstCorrelation(first, draw(next, Advance(start, kPairs))), 0.005);
  }
  EXPECT_GT(WorstCorrelation(first, draw(StandardNormal(), Advance(start, 3))), 0.99);
}

using GpuEdgeCaseTest = GpuTest;

TEST_F(GpuEdgeCaseTest, UniformNeverLeavesItsRange) {
  for (const auto& [low, high] : {std::pair(0.0, 1.0), {1.0, 1.0000002}}) {
    const Reduced reduced = Summarise(
        backend(), Source("uniform", {{"low", low}, {"high", high}}, kFloat32), 1'000'000'000);
    EXPECT_EQ(reduced.min, low);
    EXPECT_EQ(reduced.max, std::nextafter(static_cast<float>(high), 0.0f));
  }
}

TEST_F(GpuEdgeCaseTest, ExponentialIsPositiveFiniteAndUncut) {
  const Reduced reduced = Summarise(backend(), Source("exponential", {{"scale", 1.0}}, kFloat32),
                                    1'000'000'000, {1, 0, 15});
  EXPECT_GT(reduced.min, 0);
  EXPECT_TRUE(std::isfinite(reduced.max));
  EXPECT_THAT(reduced.histogram.above, Between(223, 397));
}

TEST_F(GpuEdgeCaseTest, NormalsTailsAreUncut) {
  const Reduced reduced = Summarise(backend(), StandardNormal(), 100'000'000'000, {24, -6, 6});
  const HistogramResult& histogram = reduced.histogram;
  const uint64_t beyond_six = histogram.below + histogram.above;
  EXPECT_TRUE(std::isfinite(reduced.min) && std::isfinite(reduced.max));
  EXPECT_THAT(beyond_six, Between(131, 271));
  EXPECT_THAT(beyond_six + histogram.counts.front() + histogram.counts.back(), Between(3494, 4110));
}

}  // namespace
}  // namespace variate
