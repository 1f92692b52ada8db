// The continuous distributions at extreme parameters. Ranges are about five standard errors.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "kernels/job/continuous_families.h"
#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<long double> Values(const DistributionSource& source, uint64_t count) {
  return DrawWide(FastestCpu(), source, {.seed = 7}, count);
}

int64_t CountBetween(const std::vector<long double>& values, long double low, long double high) {
  return std::ranges::count_if(values, [&](long double x) { return x >= low && x <= high; });
}

std::string WhyRefused(const DistributionSource& source) {
  return std::string(FastestCpu().Prepare({source, ValuesSink()}).status().message());
}

TEST(ContinuousEdgeTest, BetaAtSmallShapesDoesNotUnderflowIntoNan) {
  const auto values = Values(Source("beta", {{"a", 0.01}, {"b", 0.01}}, kFloat32), 1'000'000);
  EXPECT_EQ(CountBetween(values, 0, 1), 1'000'000);
  EXPECT_THAT(CountBetween(values, 0, 0.5), AllOf(Ge(497'500), Le(502'500)));
  EXPECT_THAT(CountBetween(values, 0.4, 0.6), AllOf(Ge(3687), Le(4318)));
}

// The share below 2^-1075 is (2^-1075 / scale)^shape / Gamma(1 + shape), or 0.007642.
TEST(ContinuousEdgeTest, GammaUnderflowsOnlyAfterItIsScaled) {
  const auto values =
      Values(Source("gamma", {{"shape", 0.005}, {"scale", 1e100}}, kFloat64), 1'000'000);
  EXPECT_THAT(CountBetween(values, 0, 0), AllOf(Ge(7205), Le(8079)));
}

TEST(ContinuousEdgeTest, AFarTruncationAndItsMirrorImage) {
  const auto cut = [](double lower, double upper) {
    return Values(
        Source("truncated_normal",
               {{"loc", 0.0}, {"scale", 1.0}, {"lower", lower}, {"upper", upper}}, kFloat32),
        100'000);
  };
  const std::vector<long double> values = cut(5.5, 1e6);
  EXPECT_EQ(CountBetween(values, 5.5, 1e6), 100'000);
  EXPECT_NEAR(std::reduce(values.begin(), values.end()) / 100'000, 5.67141, 0.0027);
  EXPECT_TRUE(std::ranges::equal(cut(-1e6, -5.5), values, {}, std::negate<>()));
}

TEST(ContinuousEdgeTest, HeavyTailsOverflowAsOftenAsTheirTrueValuesDo) {
  constexpr int kCount = 1 << 20;
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    for (const DistributionSource& source :
         {Source("pareto", {{"a", 1e-3}}, dtype), Source("standard_t", {{"df", 1e-3}}, dtype),
          Source("weibull", {{"a", 1e-3}}, dtype),
          Source("f", {{"dfnum", 1e-3}, {"dfden", 1e-3}}, dtype),
          Source("noncentral_f", {{"dfnum", 4.0}, {"dfden", 1e-3}, {"nonc", 2.0}}, dtype)}) {
      const double largest = dtype == kFloat32 ? Format<float>::kMax : Format<double>::kMax;
      const long double expected = kCount * (1 - OracleOf(source)(largest));
      EXPECT_NEAR(CountBetween(Values(source, kCount), kInfinity, kInfinity), expected,
                  5 * std::sqrt(expected * (1 - expected / kCount)))
          << source.name;
    }
  }
}

TEST(ContinuousEdgeTest, DegenerateParametersGiveConstants) {
  for (const Dtype dtype : {kFloat32, kFloat64}) {
    for (const char* name : {"gumbel", "laplace", "logistic"}) {
      EXPECT_THAT(Values(Source(name, {{"loc", 2.0}, {"scale", 0.0}}, dtype), 10'000), Each(2));
    }
    EXPECT_THAT(Values(Source("rayleigh", {{"scale", 0.0}}, dtype), 10'000), Each(0));
    EXPECT_THAT(Values(Source("weibull", {{"a", 0.0}}, dtype), 10'000), Each(0));
  }
}

TEST(ContinuousEdgeTest, RefusalsNameTheParameter) {
  const auto cut = [](double scale, double lower, double upper) {
    return Source("truncated_normal",
                  {{"loc", 0.0}, {"scale", scale}, {"lower", lower}, {"upper", upper}}, kFloat32);
  };
  const std::pair<DistributionSource, std::string> cases[] = {
      {Source("beta", {{"a", 1.0}, {"b", 0.0}}),
       "b = 0 is not allowed: it must be between 1e-300 and 1e300"},
      {Source("chisquare", {{"df", 0.0}}), "df = 0"},
      {Source("chisquare", {{"df", 1e39}}, kFloat32), "df = 1e+39"},
      {Source("erlang", {{"shape", 2.5}, {"scale", 1.0}}), "whole number"},
      {Source("f", {{"dfnum", -1.0}, {"dfden", 1.0}}), "dfnum = -1"},
      {Source("gumbel", {{"loc", 0.0}, {"scale", 1e37}}, kFloat32), "overflow"},
      {Source("noncentral_chisquare", {{"df", 1.0}, {"nonc", -1.0}}), "nonc = -1"},
      {Source("pareto", {{"a", 0.0}}), "a = 0"},
      {Source("triangular", {{"left", 0.0}, {"mode", 2.0}, {"right", 1.0}}), "mode = 2"},
      {Source("triangular", {{"left", 1.0}, {"mode", 1.0}, {"right", 1.0}}), "right = 1"},
      {cut(0, 0, 1), "scale = 0"},
      {cut(1, 1, 1), "upper = 1"},
      {cut(1, 1 + 1e-9, 1 + 2e-9), "leave a value"},
      {cut(1e38, 0, kInfinity), "overflow"},
      {Source("vonmises", {{"mu", 0.0}, {"kappa", -1.0}}), "kappa = -1"},
      {Source("wald", {{"mean", 0.0}, {"scale", 1.0}}), "mean = 0"},
      {Source("wald", {{"mean", 1e20}, {"scale", 1.0}}, kFloat32), "overflow"},
      {Source("weibull", {{"a", -1.0}}), "a = -1"},
  };
  for (const auto& [source, cause] : cases) EXPECT_THAT(WhyRefused(source), HasSubstr(cause));
}

// What the values of accepted parameters must lie in.
std::pair<long double, long double> SupportOf(const DistributionSource& source) {
  const auto is = [&](const std::set<std::string>& names) { return names.contains(source.name); };
  const auto given = [&](const char* name) { return std::get<double>(source.arguments.at(name)); };
  constexpr double kMax = Format<double>::kMax;
  if (is({"beta", "power", "random"})) return {0, 1};
  if (is({"f", "noncentral_f", "pareto", "weibull"})) return {0, kInfinity};
  if (is({"standard_t"})) return {-kInfinity, kInfinity};
  if (is({"triangular"})) return {given("left"), given("right")};
  if (is({"truncated_normal"}))
    return {std::max(given("lower"), -kMax), std::min(given("upper"), kMax)};
  if (is({"vonmises"})) return {-std::numbers::pi, std::numbers::pi};
  if (is({"gumbel", "laplace", "logistic", "normal", "standard_cauchy", "standard_normal",
          "uniform"}))
    return {-kMax, kMax};
  return {0, kMax};
}

void TryOddParameters(std::string_view name, const std::vector<FamilyParameter>& parameters) {
  constexpr double kSizes[] = {
      0,    5e-324, 1e-300, 1e-100, 2e-38,   1e-20,     1e-3,
      0.4,  1,      3,      40,     1e9,     1e20,      1e30,
      1e38, 1e70,   1e150,  1e300,  1.7e308, kInfinity, std::numeric_limits<double>::quiet_NaN()};
  std::mt19937_64 random(1);
  int accepted = 0;
  for (size_t i = 0; i < 2u << 3 * parameters.size() << 3; ++i) {
    DistributionSource source = Source(std::string(name), {}, i % 2 == 0 ? kFloat32 : kFloat64);
    std::string text = std::string(name) + (i % 2 == 0 ? " float32" : " float64");
    bool finite = true;
    for (const FamilyParameter& parameter : parameters) {
      const double value = kSizes[random() % std::size(kSizes)] * (random() % 4 == 0 ? -1 : 1);
      source.arguments[std::string(parameter.name)] = value;
      absl::StrAppend(&text, " ", parameter.name, "=", value);
      finite &= std::isfinite(value) || value == parameter.fallback;
    }
    if (!WhyRefused(source).empty()) continue;
    ++accepted;
    ASSERT_TRUE(finite) << text;
    const auto [low, high] = SupportOf(source);
    ASSERT_EQ(CountBetween(Values(source, 100), low, high), 100) << text;
  }
  EXPECT_GT(accepted, 0) << name;
}

TEST(ContinuousEdgeTest, AnyParametersAreRefusedOrGiveValuesInTheSupport) {
  std::apply(
      [](const auto&... family) {
        (TryOddParameters(family.name, {family.parameters.begin(), family.parameters.end()}), ...);
      },
      kContinuousFamilies);
}

}  // namespace
}  // namespace variate
