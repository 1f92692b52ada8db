// Bad jobs are refused with a message that names the cause.
#include <limits>

#include "gmock/gmock.h"
#include "kernels/job/recipe.h"
#include "tests/kernels/backends.h"

namespace variate {
namespace {

using enum Dtype;
using ::testing::HasSubstr;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::string WhyRefused(const DistributionSource& source,
                       const std::variant<ValuesSink, StatisticsSink>& sink = {}) {
  const absl::Status status = MakeRecipe({source, sink}).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << source.name;
  return std::string(status.message());
}

TEST(RefusalTest, EveryRealParameterRefusesNanAndInfinities) {
  for (const DistributionSource& valid :
       {Source("uniform", {{"low", 0.0}, {"high", 1.0}}),
        Source("normal", {{"loc", 0.0}, {"scale", 1.0}}),
        Source("lognormal", {{"mean", 0.0}, {"sigma", 1.0}}),
        Source("exponential", {{"scale", 1.0}}), Source("gamma", {{"shape", 2.0}, {"scale", 1.0}}),
        Source("poisson", {{"lam", 1.0}})}) {
    for (const auto& [name, value] : valid.arguments) {
      for (const double bad : {kNan, kInfinity, -kInfinity}) {
        DistributionSource source = valid;
        source.arguments[name] = bad;
        EXPECT_THAT(WhyRefused(source), HasSubstr(": " + name + " = "));
      }
    }
  }
}

TEST(RefusalTest, NamesTheFieldTheValueAndWhatIsAllowed) {
  const std::pair<DistributionSource, std::string> cases[] = {
      {Source("poisson", {{"lam", -10.0}}),
       "poisson as int64: lam = -10 is not allowed: it must be between 0 and 9.2e18"},
      {Source("poisson", {{"lam", 1e10}}, kInt32), "between 0 and 2.1e9 (9.2e18 for int64)"},
      {Source("poisson", {{"lam", 1.0}}, kFloat32), "it must be int64 or int32"},
      {Source("poisson", {{"rate", 1.0}}), "has no parameter rate: it has lam"},
      {Source("poisson", {{"lam", true}}), "must be a real number"},
      {Source("gaussian", {}), "gaussian is unknown: it must be "},
      {Source("gamma", {{"scale", 1.0}}), "shape is missing"},
      {Source("gamma", {{"shape", -1.0}, {"scale", 1.0}}), "shape = -1"},
      {Source("normal", {{"loc", 0.0}, {"scale", -1.0}}), "scale = -1"},
      {Source("normal", {{"loc", 0.0}, {"scale", 1e38}}, kFloat32), "overflow"},
      {Source("normal", {{"loc", 0.0}, {"scale", 1e-50}}, kFloat32), "underflow"},
      {Source("lognormal", {{"mean", 0.0}, {"sigma", 10.0}}, kFloat32), "overflow"},
      {Source("uniform", {{"low", 2.0}, {"high", 1.0}}), "at least low"},
      {Source("uniform", {{"low", -1e308}, {"high", 1e308}}), "high - low"},
      {Source("uniform", {{"low", 1 + 1e-9}, {"high", 1 + 2e-9}}, kFloat32), "leave a value"},
      {Source("integers", {}), "high is missing"},
      {IntegersSource(5, 5, kInt64), "at least one value"},
      {IntegersSource(0, 3'000'000'000, kInt32), "high = 3000000000"},
      {IntegersSource(-1, 5, kUint64), "low = -1"},
  };
  for (const auto& [source, cause] : cases) EXPECT_THAT(WhyRefused(source), HasSubstr(cause));
}

TEST(RefusalTest, BadReductions) {
  const std::pair<StatisticsSink, std::string> cases[] = {
      {{}, "at least one statistic"},
      {{{Statistic{99}}, {}}, "statistic 99 is unknown"},
      {{{}, EvenBins{0, 0, 1}}, "count = 0"},
      {{{}, EvenBins{kMaxHistogramBins + 1, 0, 1}}, "1 to 100000"},
      {{{}, EvenBins{5, 1, 1}}, "above 0"},
      {{{}, EvenBins{5, 0, kNan}}, "finite"},
      {{{}, EvenBins{5, -kInfinity, 0}}, "finite"},
      {{{}, EvenBins{1000, 1, 1 + 1e-14}}, "too narrow"},
  };
  for (const auto& [sink, cause] : cases) {
    EXPECT_THAT(WhyRefused(Source("bits", {}), sink), HasSubstr(cause));
  }
  const auto plan = MustPrepare(FastestCpu(), {Source("bits", {}), AllStatistics()});
  EXPECT_THAT(Reduction::Create(*plan, 0).status().message(), HasSubstr("need a sample"));
  EXPECT_THAT(Reduction::Create(*plan, kMaxReductionSamples + 1).status().message(),
              HasSubstr("2^62"));
}

}  // namespace
}  // namespace variate
