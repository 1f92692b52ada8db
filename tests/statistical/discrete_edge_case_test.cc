// Counts of the kinds that other libraries have got wrong. Ranges are about five standard errors.
#include <algorithm>
#include <cmath>
#include <format>

#include "gmock/gmock.h"
#include "tests/kernels/golden_cases.h"
#include "tests/kernels/running/programs.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

DistributionSource BinomialOf(double n, double p, Dtype dtype = kInt64) {
  return Source("binomial", {{"n", n}, {"p", p}}, dtype);
}

DistributionSource HypergeometricOf(double good, double bad, double taken, Dtype dtype = kInt64) {
  return Source("hypergeometric", {{"ngood", good}, {"nbad", bad}, {"nsample", taken}}, dtype);
}

DistributionSource NegativeBinomialOf(double n, double p, Dtype dtype = kInt64) {
  return Source("negative_binomial", {{"n", n}, {"p", p}}, dtype);
}

std::vector<int64_t> Called(const std::string& call, uint64_t count) {
  const ProgramSource source = Compiled(std::format("output long x = {};", call));
  return ValuesOf<int64_t>(RunProgram(FastestCpu(), source, {.seed = 2}, count));
}

TEST(DiscreteEdgeCaseTest, BinomialNearItsBound) {
  constexpr double kP = 0.999000999000999;
  for (const auto& values : {Draw<int64_t>(FastestCpu(), BinomialOf(1000, kP), {}, 1'000'000),
                             Called(std::format("binomial(1000, {})", kP), 1'000'000)}) {
    EXPECT_GE(std::ranges::min(values), 0);
    EXPECT_EQ(std::ranges::max(values), 1000);
    EXPECT_THAT(std::ranges::count(values, 1000), AllOf(Ge(365'653), Le(370'476)));
  }
}

TEST(DiscreteEdgeCaseTest, DegenerateParametersGiveConstants) {
  const struct {
    DistributionSource source;
    const char* call;
    int64_t value;
  } cases[] = {
      {Source("bernoulli", {{"p", 0.0}}), "bernoulli(0)", 0},
      {Source("bernoulli", {{"p", 1.0}}), "bernoulli(1)", 1},
      {BinomialOf(0, 0.5), "binomial(0, 0.5)", 0},
      {BinomialOf(50, -0.0), "binomial(50, -0.0)", 0},
      {BinomialOf(50, 5e-324), "binomial(50, 5e-324)", 0},
      {BinomialOf(9e15, 1), "binomial(9e15, 1)", 9'000'000'000'000'000},
      {Source("geometric", {{"p", 1.0}}), "geometric(1)", 1},
      {HypergeometricOf(0, 0, 0), "hypergeometric(0, 0, 0)", 0},
      {HypergeometricOf(7, 0, 3), "hypergeometric(7, 0, 3)", 3},
      {HypergeometricOf(0, 7, 5), "hypergeometric(0, 7, 5)", 0},
      {HypergeometricOf(70, 30, 100), "hypergeometric(70, 30, 100)", 70},
      {HypergeometricOf(70, 30, 0), "hypergeometric(70, 30, 0)", 0},
      {Source("logseries", {{"p", 0.0}}), "logseries(0)", 1},
      {Source("logseries", {{"p", 5e-324}}), "logseries(5e-324)", 1},
      {NegativeBinomialOf(1e300, 1), "negative_binomial(1e300, 1)", 0},
      {NegativeBinomialOf(5e-324, 0.5), "negative_binomial(5e-324, 0.5)", 0},
      {Source("poisson", {{"lam", 5e-324}}), "poisson(5e-324)", 0},
      {Source("zipf", {{"a", 10000.0}}), "zipf(10000)", 1},
      {Source("zipf", {{"a", 1e308}}), "zipf(1e308)", 1},
  };
  for (auto [source, call, value] : cases) {
    for (const bool inversion : {false, true}) {
      source.feed.inversion = inversion;
      EXPECT_THAT(Draw<int64_t>(FastestCpu(), source, {}, 20'000), Each(value)) << call;
    }
    EXPECT_THAT(Called(call, 20'000), Each(value)) << call;
  }
}

TEST(DiscreteEdgeCaseTest, ZipfNearOneFillsEachOctaveAlike) {
  for (const auto& values :
       {Draw<int64_t>(FastestCpu(), Source("zipf", {{"a", 1.0000000000001}}), {}, 100'000),
        Called("zipf(1.0000000000001)", 100'000)}) {
    EXPECT_GE(std::ranges::min(values), 1);
    // log(2) over the sum of 1 / k below 2^63, half of them odd.
    EXPECT_NEAR(std::ranges::count_if(values, [](int64_t x) { return x >> 62 == 1 && x % 2 == 1; }),
                783, 140);
  }
}

TEST(DiscreteEdgeCaseTest, ValuesDoNotDependOnTheDtype) {
  for (const FitCase& each : DiscreteCases()) {
    if (each.source.dtype != kInt32) continue;
    const auto narrow = Draw<int32_t>(FastestCpu(), each.source, {}, 2000);
    const auto wide = Draw<int64_t>(FastestCpu(), each.source, {}, 2000);
    const auto agree = [&](int32_t a, int64_t b) {
      return a == b || (each.source.name == "zipf" && b >> 31 != 0);
    };
    EXPECT_TRUE(std::ranges::equal(narrow, wide, agree)) << each.name;
  }
}

TEST(DiscreteEdgeCaseTest, BadParametersAreRefusedByName) {
  const auto inverted = [](DistributionSource source) {
    source.feed.inversion = true;
    return source;
  };
  const std::pair<DistributionSource, const char*> cases[] = {
      {Source("bernoulli", {{"p", 1.0000001}}), "p = 1.0000001"},
      {Source("bernoulli", {{"p", NAN}}), "p = nan"},
      {BinomialOf(-1, 0.5), "n = -1"},
      {BinomialOf(2.5, 0.5), "n = 2.5"},
      {BinomialOf(0x1p53, 0.5), "below 2^53"},
      {BinomialOf(10, -0.1), "p = -0.1"},
      {BinomialOf(0x1p31, 0.99, kInt32), "n = 2147483648"},
      {Source("geometric", {{"p", 0.0}}), "p = 0"},
      {Source("geometric", {{"p", 4e-8}}, kInt32), "p = 4e-08"},
      {HypergeometricOf(3, 4, 8), "nsample = 8"},
      {HypergeometricOf(3, -1, 1), "nbad = -1"},
      {HypergeometricOf(5e15, 5e15, 1), "ngood + nbad below 2^53"},
      {HypergeometricOf(1e10, 1e10, 1e10, kInt32), "nsample = 1e+10"},
      {Source("logseries", {{"p", 1.0}}), "p = 1"},
      {Source("logseries", {{"p", 1 - 1e-8}}, kInt32), "p = 0.99999999"},
      {NegativeBinomialOf(0, 0.5), "n = 0"},
      {NegativeBinomialOf(INFINITY, 1), "n = inf"},
      {NegativeBinomialOf(1, 0), "p = 0"},
      {NegativeBinomialOf(1, 1e-8, kInt32), "p = 1e-08"},
      {Source("zipf", {{"a", 1.0}}), "a = 1"},
      {Source("zipf", {{"a", NAN}}), "a = nan"},
      {inverted(Source("poisson", {{"lam", 1.1e8}})), "for inversion"},
      {inverted(BinomialOf(1e9, 0.5)), "for inversion"},
      {inverted(HypergeometricOf(1e10, 1e10, 1e9)), "for inversion"},
      {inverted(NegativeBinomialOf(0.1, 1e-4)), "for inversion"},
      {inverted(Source("logseries", {{"p", 0.9999}})), "for inversion"},
      {inverted(Source("zipf", {{"a", 8.0}})), "for inversion"},
  };
  for (const auto& [source, expected] : cases) {
    const absl::Status status = FastestCpu().Prepare({source, ValuesSink()}).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << source.name << expected;
    EXPECT_THAT(status.message(), HasSubstr(expected));
  }
}

TEST(DiscreteEdgeCaseTest, TheLongestTablesForInversionStaySmall) {
  for (DistributionSource source :
       {Source("poisson", {{"lam", 1e8}}), NegativeBinomialOf(16, 4e-4),
        Source("logseries", {{"p", 0.9996}}), Source("zipf", {{"a", 9.0}})}) {
    source.feed.inversion = true;
    EXPECT_LT(MustPrepare(FastestCpu(), {source, ValuesSink()})->table_bytes(), 20 << 20);
  }
}

using DiscreteDrawsTest = EachBackendTest;
INSTANTIATE_TEST_SUITE_P(, DiscreteDrawsTest, testing::Values("baseline", "avx2", "avx512", "cuda"),
                         [](const auto& info) { return info.param; });

TEST_P(DiscreteDrawsTest, HaveTheirDigest) {
  const ProgramSource source = Compiled(R"(
    output long x[15];
    long r = 1 + row % 397;
    double p = r / 398.0;
    x[0] = bernoulli(p); x[1] = binomial(r, p); x[2] = binomial32(1000, 0.3);
    x[3] = geometric(p * p * p * p); x[4] = geometric32(0.01);
    x[5] = hypergeometric(3 * r, 500, 400); x[6] = hypergeometric32(900, 500, 1000);
    x[7] = logseries(p); x[8] = logseries32(0.999);
    x[9] = negative_binomial(r / 50.0, p); x[10] = negative_binomial32(5, 0.1);
    x[11] = zipf(1 + p); x[12] = zipf32(1.01); x[13] = poisson(r / 2.0); x[14] = poisson(1e18);
  )");
  EXPECT_EQ(Digest(RunProgram(backend(), source, kGoldenAddress, 50'001).bytes),
            0x48D1532AA89F8838);
}

using GpuDiscreteEdgeCaseTest = GpuTest;

TEST_F(GpuDiscreteEdgeCaseTest, TinyProbabilitiesAreKept) {
  const auto ones = [&](double p, uint64_t count) {
    const StatisticsSink sum = {{Statistic::kSum}, {}};
    const auto result = Reduce(backend(), Source("bernoulli", {{"p", p}}, kInt32), sum, {}, count);
    return static_cast<int64_t>(std::get<absl::int128>(result.statistics[0]));
  };
  EXPECT_LE(ones(1e-10, 1'000'000'000), 4);
  EXPECT_NEAR(ones(1e-10, 1'000'000'000'000), 100, 50);
  EXPECT_EQ(ones(0, 100'000'000'000), 0);
}

}  // namespace
}  // namespace variate
