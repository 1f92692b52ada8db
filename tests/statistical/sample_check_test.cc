// The tests behind `variate check`.
#include "client/exact/sample_check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "gmock/gmock.h"
#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;
using exact::SampleCheck;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

DistributionSource UniformOf(Dtype dtype) {
  return Source("uniform", {{"low", 0.0}, {"high", 1.0}}, dtype);
}

DistributionSource ScalarNormalOf(double loc, double scale, Dtype dtype = kFloat64) {
  return Source("normal", {{"loc", loc}, {"scale", scale}}, dtype);
}

std::set<std::string> Failures(SampleCheck check, std::span<const std::byte> values) {
  check.Add(values);
  std::set<std::string> failures;
  for (const exact::Finding& finding : check.Finish()) {
    if (!finding.passed) failures.insert(finding.test);
  }
  return failures;
}

std::set<std::string> Failures(const DistributionSource& claim, const std::vector<double>& values) {
  return Failures({exact::Rounded(OracleOf(claim), kFloat64), kFloat64, values.size()},
                  std::as_bytes(std::span(values)));
}

std::vector<double> Drawn(const DistributionSource& source, uint64_t count = 100'000) {
  const std::vector<long double> values = DrawWide(FastestCpu(), source, {.seed = 4}, count);
  return {values.begin(), values.end()};
}

// At the stated rate, 5000 checks have more than 13 alarms once in 1000 times.
TEST(SampleCheckTest, RightNumbersFailNoMoreOftenThanStated) {
  constexpr uint64_t kChecks = 5000;
  const std::pair<DistributionSource, uint64_t> cases[] = {
      {UniformOf(kFloat64), 100},
      {UniformOf(kFloat32), 1000},
      {ScalarNormalOf(1e7, 1, kFloat32), 300},
      {Source("poisson", {{"lam", 10.7}}, kInt32), 1000},
      {Source("bernoulli", {{"p", 0.01}}, kInt32), 300},
      {Source("zipf", {{"a", 3.0}}, kInt64), 300}};
  int all_alarms = 0;
  for (const auto& [source, count] : cases) {
    const Dtype dtype = source.dtype.value_or(kFloat64);
    // Zipf's oracle takes long, and only the extremes call it again.
    const auto remembered =
        [below = exact::Rounded(OracleOf(source), dtype),
         known = std::make_shared<std::map<long double, long double>>()](long double x) {
          return known->contains(x) ? known->at(x) : (*known)[x] = below(x);
        };
    const SampleCheck fresh(remembered, dtype, count);
    const std::vector<std::byte> values = DrawBytes(FastestCpu(), source, {}, kChecks * count);
    const size_t size = values.size() / kChecks;
    int alarms = 0;
    for (size_t at = 0; at < values.size(); at += size) {
      alarms += !Failures(fresh, std::span(values).subspan(at, size)).empty();
    }
    EXPECT_LE(alarms, 13) << source.name << " " << count;
    all_alarms += alarms;
    RecordProperty(source.name + std::to_string(count), alarms);
  }
  EXPECT_GE(all_alarms, 5);
}

TEST(SampleCheckTest, ACoarseUniformNeedNotReachItsOpenEnd) {
  const DistributionSource source = Source("uniform", {{"low", 1e5}, {"high", 1e5 + 1}}, kFloat32);
  const auto failures = [&](const std::vector<double>& values) {
    const std::vector<float> narrow(values.begin(), values.end());
    return Failures({exact::Rounded(OracleOf(source), kFloat32), kFloat32, narrow.size()},
                    std::as_bytes(std::span(narrow)));
  };
  std::vector<double> values = Drawn(source);
  EXPECT_THAT(failures(values), IsEmpty());
  std::ranges::replace(values, 1e5 + 0.5, 1e5 + 0.25);
  EXPECT_THAT(failures(values), Contains("fit"));
}

TEST(SampleCheckTest, RejectsTheFirstOutputsOfXorshiftOnNeighbouringSeeds) {
  for (const uint32_t count : {100, 1000, 15'000, 100'000}) {
    std::vector<double> values;
    for (uint32_t seed = 1; seed <= count; ++seed) {
      uint32_t x = seed ^ seed << 13;
      x ^= x >> 17;
      values.push_back((x ^ x << 5) * 0x1p-32);
    }
    EXPECT_NEAR(values[2], 1.89e-4, 1e-6);
    EXPECT_THAT(Failures(UniformOf(kFloat64), values), Contains("correlation at lag 1")) << count;
    const double top = std::ranges::max(values) * (1 + 1.0 / count);
    for (double& value : values) value /= top;
    EXPECT_THAT(Failures(UniformOf(kFloat64), values), Contains("correlation at lag 1")) << count;
  }
}

TEST(SampleCheckTest, EachTestFindsItsFault) {
  const DistributionSource normal = ScalarNormalOf(0, 1);
  const std::vector<double> right = Drawn(normal);
  const auto changed = [&](auto change) {
    std::vector<double> values = right;
    for (size_t i = 8; i < values.size(); ++i) values[i] = change(i, right[i]);
    return Failures(normal, values);
  };
  EXPECT_THAT(Failures(normal, right), IsEmpty());
  EXPECT_THAT(changed([](size_t, double x) { return x + 0.025; }), Contains("mean"));
  EXPECT_THAT(changed([](size_t, double x) { return x * 1.02; }), Contains("variance"));
  EXPECT_THAT(changed([](size_t, double x) { return x + 0.02 * (x * x - 1); }),
              Contains("skewness"));
  EXPECT_THAT(changed([](size_t, double x) { return x + 0.02 * x * (x * x - 3); }),
              Contains("kurtosis"));
  EXPECT_THAT(changed([](size_t, double x) { return x + 0.01 * std::sin(20 * x); }),
              Contains("fit"));
  EXPECT_THAT(changed([](size_t i, double x) { return i == 50 ? 8 : x; }), ElementsAre("range"));
  EXPECT_THAT(changed([](size_t i, double x) { return i == 50 ? NAN : x; }), ElementsAre("range"));
  EXPECT_THAT(changed([&](size_t i, double x) { return x + 0.03 * right[i - 8]; }),
              ElementsAre("correlation at lag 8"));
  EXPECT_THAT(
      changed([&](size_t i, double x) { return i % 20 == 0 ? std::copysign(right[i - 1], x) : x; }),
      ElementsAre("correlation of squares"));
}

TEST(SampleCheckTest, NumbersAreTakenAsFilesHaveThem) {
  std::vector<double> six_digits = Drawn(UniformOf(kFloat32));
  for (double& value : six_digits) value = std::round(value * 1e6) / 1e6;
  six_digits[7] = 1;
  EXPECT_THAT(Failures(UniformOf(kFloat64), six_digits), IsEmpty());
  const DistributionSource poisson = Source("poisson", {{"lam", 10.7}});
  std::vector<double> counts = Drawn(poisson);
  EXPECT_THAT(Failures(poisson, counts), IsEmpty());
  counts[7] = 10.5;
  EXPECT_THAT(Failures(poisson, counts), ElementsAre("range"));
}

TEST(ExactProbabilityTest, NegativeWeightsHaveNoneThoughTheirSharesArePositive) {
  const auto below = [](long double weight) {
    return exact::ProbabilityBelow("categorical", {.lists = {{"p", {weight, weight}}}})(1);
  };
  EXPECT_EQ(below(3), 0.5);
  EXPECT_TRUE(std::isnan(below(-3)));
}

}  // namespace
}  // namespace variate
