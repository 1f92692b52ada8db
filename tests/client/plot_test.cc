// The statistics that the command line computes by itself.
#include "client/cli/plot.h"

#include <cmath>
#include <limits>

#include "client/cli/exact_probability.h"
#include "client/cli/latency_histogram.h"
#include "gtest/gtest.h"

namespace variate::cli {
namespace {

double Below(const client::Source& source, double x) {
  return ExactProbabilityBelow(source.message().distribution(), Dtype::kUint32)(x);
}

// The expected values are SciPy's.
TEST(ExactProbability, AgreesWithSciPy) {
  using client::Distribution;
  EXPECT_NEAR(Below(Distribution("normal", {{"loc", 1}, {"scale", 2}}), 2), 0.6914624612740, 1e-12);
  EXPECT_NEAR(Below(Distribution("lognormal", {{"sigma", 0.5}}), 2), 0.9171714809983, 1e-12);
  EXPECT_NEAR(Below(Distribution("exponential", {{"scale", 2}}), 1), 0.3934693402874, 1e-12);
  EXPECT_NEAR(Below(Distribution("gamma", {{"shape", 2.5}, {"scale", 2}}), 3), 0.3000141641214,
              1e-12);
  EXPECT_NEAR(Below(Distribution("poisson", {{"lam", 10.7}}), 10), 0.3739342677608, 1e-12);
  EXPECT_NEAR(Below(Distribution("poisson", {{"lam", 1e10}}), 1e10 + 1e5), 0.8413435362169, 1e-6);
}

TEST(ExactProbability, FollowsTheRulesForBoundsAndDegenerateParameters) {
  using client::Distribution;
  EXPECT_EQ(Below(Distribution("uniform", {{"low", -1}}), 0.5), 0.75);
  EXPECT_EQ(Below(Distribution("integers", {{"low", 8}}), 1.5), 0.25);
  EXPECT_EQ(Below(Distribution("integers", {{"low", 1}, {"high", 4}, {"endpoint", true}}), 4),
            0.75);
  EXPECT_EQ(Below(Distribution("bits"), 0x1p30), 0.25);
  for (const client::Source& zero :
       {Distribution("normal", {{"scale", 0}}), Distribution("poisson", {{"lam", 0}}),
        Distribution("gamma", {{"shape", 0}}), Distribution("uniform", {{"high", 0}})}) {
    EXPECT_EQ(Below(zero, 0.5) - Below(zero, 0), 1);
  }
}

std::optional<client::Reduction::Bins> BinsFor(Dtype dtype, double min, double max,
                                               double variance) {
  client::Reduced summary = {.range = {.address = {}, .count = 1, .dtype = dtype}, .result = {}};
  for (const auto& [statistic, number] : {std::pair(v1::STATISTIC_MIN, min),
                                          {v1::STATISTIC_MEAN, min},
                                          {v1::STATISTIC_MAX, max},
                                          {v1::STATISTIC_VARIANCE, variance}}) {
    v1::StatisticValue& value = *summary.result.add_statistics();
    value.set_statistic(statistic);
    value.set_real(number);
  }
  return ChooseBins(summary, 30);
}

TEST(ChooseBins, GivesIntegersWholeBinsAndLeavesOutliersOut) {
  const auto as_tuple = [](const std::optional<client::Reduction::Bins>& bins) {
    return bins ? std::tuple(bins->count, bins->low, bins->high) : std::tuple(0U, 0.0, 0.0);
  };
  EXPECT_EQ(as_tuple(BinsFor(Dtype::kInt64, 2, 23, 100)), std::tuple(22, 1.5, 23.5));
  EXPECT_EQ(as_tuple(BinsFor(Dtype::kInt64, 0, 99, 1e4)), std::tuple(25, -0.5, 99.5));
  EXPECT_EQ(as_tuple(BinsFor(Dtype::kFloat64, 0, 1e6, 4)), std::tuple(30, 0, 12));
  EXPECT_EQ(as_tuple(BinsFor(Dtype::kFloat64, 3, 3, 0)), std::tuple(1, 2.5, 3.5));
  EXPECT_FALSE(BinsFor(Dtype::kFloat64, 0, std::numeric_limits<double>::infinity(), std::nan("")));
}

TEST(LatencyHistogram, PercentilesAreRightToAThirdOfAPercent) {
  LatencyHistogram odd;
  LatencyHistogram all;
  for (int i = 1; i <= 1000; ++i) (i % 2 == 1 ? odd : all).Add(std::chrono::microseconds(i));
  all.Merge(odd);
  EXPECT_EQ(all.count(), 1000);
  for (const double fraction : {0.001, 0.5, 0.99, 1.0}) {
    EXPECT_NEAR(all.Quantile(fraction) / (fraction * 1e-3), 1, 0.003);
  }
}

}  // namespace
}  // namespace variate::cli
