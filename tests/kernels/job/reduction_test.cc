// Reductions agree with plain arithmetic on the values that a draw returns.
#include <algorithm>
#include <cmath>
#include <random>

#include "gmock/gmock.h"
#include "kernels/job/histogram.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {
namespace {

using ::testing::ElementsAre;

long double Wide(const std::variant<double, absl::int128>& number) {
  return std::visit([](auto value) { return static_cast<long double>(value); }, number);
}

void ExpectAgreement(Backend& backend, const DistributionSource& source, EvenBins bins,
                     const Address& address, uint64_t count) {
  const std::vector<long double> values = DrawWide(backend, source, address, count);
  const ReductionResult result = Reduce(backend, source, AllStatistics(bins), address, count);

  long double above_first = 0;
  long double size = 0;
  absl::int128 integer_sum = 0;
  const auto* exact_sum = std::get_if<absl::int128>(&result.statistics[0]);
  for (const long double value : values) {
    above_first += value - values[0];
    size += std::abs(value);
    if (exact_sum != nullptr) integer_sum += absl::int128(value);
  }
  long double squares = 0;
  for (const long double value : values) {
    squares += std::pow(value - values[0] - above_first / count, 2);
  }
  const long double mean = values[0] + above_first / count;
  if (exact_sum != nullptr) {
    EXPECT_EQ(*exact_sum, integer_sum);
  }
  EXPECT_LE(std::abs(Wide(result.statistics[0]) - mean * count), 2e-15 * size);
  EXPECT_LE(std::abs(Wide(result.statistics[1]) - mean), 2e-15 * size / count);
  EXPECT_LE(std::abs(Wide(result.statistics[2]) - squares / count), 1e-13 * squares / count);
  EXPECT_EQ(Wide(result.statistics[3]), std::ranges::min(values));
  EXPECT_EQ(Wide(result.statistics[4]), std::ranges::max(values));

  const HistogramResult histogram = result.histogram.value_or(HistogramResult());
  std::vector<uint64_t> counts(bins.count + 2);
  for (const long double value : values) {
    ++counts[std::ranges::upper_bound(histogram.edges, value) - histogram.edges.begin() -
             (value == bins.high)];
  }
  EXPECT_EQ(histogram.below, counts.front());
  EXPECT_TRUE(histogram.counts == std::vector(counts.begin() + 1, counts.end() - 1));
  EXPECT_EQ(histogram.above, counts.back());
  EXPECT_EQ(histogram.nan, 0);
}

using ReductionTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(ReductionTest);

TEST_P(ReductionTest, AgreesWithTheDrawnValues) {
  for (const GoldenCase& golden : ScalarGoldenCases()) {
    SCOPED_TRACE(golden.name);
    for (const uint64_t count : {1, 70'001}) {
      ExpectAgreement(backend(), golden.source, golden.bins, {.seed = 1, .offset = 3}, count);
    }
  }
}

TEST_P(ReductionTest, KeepsTheVarianceOfValuesFarFromZero) {
  ExpectAgreement(backend(), Source("normal", {{"loc", 1e12}, {"scale", 0.01}}),
                  {8, 1e12 - 0.02, 1e12 + 0.02}, {.seed = 2}, 100'000);
}

TEST_P(ReductionTest, CountsValuesThatLieOnEdges) {
  for (const Dtype dtype : {Dtype::kInt32, Dtype::kInt64}) {
    ExpectAgreement(backend(), IntegersSource(-3, 14, dtype), {10, 0, 10}, {.seed = 3}, 5000);
    ExpectAgreement(backend(), IntegersSource(-3, 14, dtype), {49, 0, 7}, {.seed = 3}, 5000);
    ExpectAgreement(backend(), IntegersSource(-3, 14, dtype), {4, -1e300, 1e300}, {.seed = 3}, 500);
  }
  // Far more bins than float32 has values in them.
  ExpectAgreement(backend(), Source("uniform", {{"low", 1.0}, {"high", 1.00001}}, Dtype::kFloat32),
                  {3000, 1.000001, 1.000009}, {.seed = 4}, 5000);
}

TEST_P(ReductionTest, DoesNotAccumulateNarrowlyOrInOrder) {
  const auto constant = [&](double value, Dtype dtype, uint64_t count) {
    return Reduce(backend(), Source("uniform", {{"low", value}, {"high", value}}, dtype),
                  AllStatistics(), {}, count)
        .statistics;
  };
  EXPECT_EQ(Wide(constant(1, Dtype::kFloat32, 20'000'000)[1]), 1);
  const auto tenths = constant(0.1, Dtype::kFloat64, 250'000);
  EXPECT_NEAR(Wide(tenths[0]), 25000, 2.5e-9);
  EXPECT_EQ(Wide(tenths[2]), 0);
}

TEST(ReductionPartsTest, MayFinishInAnyOrder) {
  const GoldenCase& golden = ScalarGoldenCases()[3];
  const auto plan = MustPrepare(FastestCpu(), {golden.source, AllStatistics(golden.bins)});
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Reduction reduction = Reduction::Create(*plan, kGoldenCount).value();
    std::vector<Reduction::Part> parts;
    while (const auto part = reduction.NextPart(random() % 100'000)) parts.push_back(*part);
    std::ranges::shuffle(parts, random);
    for (const Reduction::Part& part : parts) {
      EXPECT_FALSE(reduction.done());
      Partial partial;
      const Slice slice = {plan.get(), Advance(kGoldenAddress, part.start), part.count, nullptr,
                           &partial};
      MustLaunch(FastestCpu(), {&slice, 1});
      reduction.Add(part, partial);
    }
    ASSERT_TRUE(reduction.done());
    EXPECT_EQ(Digest(reduction.Finish().front()), golden.reduction_digest);
  }
}

TEST(EmptyReductionTest, IsAsInNumPy) {
  using enum Statistic;
  const ReductionResult result = Reduce(FastestCpu(), Source("bits", {}),
                                        {{kSum, kMean, kVariance}, EvenBins{2, 0, 1}}, {}, 0);
  EXPECT_EQ(Wide(result.statistics[0]), 0);
  EXPECT_TRUE(std::isnan(Wide(result.statistics[1])));
  EXPECT_TRUE(std::isnan(Wide(result.statistics[2])));
  EXPECT_THAT(result.histogram.value_or(HistogramResult()).counts, ElementsAre(0, 0));
}

TEST(BinningTest, CountsAgreeWithTheEdgesAndTheLastEdgeIsIncluded) {
  const EvenBins bins = {10, 0.9, 1.1};
  const StatisticsSink request = {{}, bins};
  SinkRecipe sink;
  ASSERT_TRUE(PrepareHistogram(request, Dtype::kFloat64, sink).ok());
  const auto slot = [&](double x) {
    return sink.binning.Slot(x, reinterpret_cast<const double*>(sink.thresholds.data()));
  };
  std::vector<uint32_t> slots;
  for (const double x : {0.999, 1.0, 1.001, 1.099, 1.1, 1.101}) slots.push_back(slot(x));
  EXPECT_THAT(slots, ElementsAre(5, 6, 6, 10, 10, 11));
  for (uint32_t i = 0; i < bins.count; ++i) {
    EXPECT_EQ(slot(Edges(request)[i]), i + 1);
    EXPECT_EQ(slot(std::nextafter(Edges(request)[i], 0)), i);
  }
  EXPECT_EQ(slot(-INFINITY), 0);
  EXPECT_EQ(slot(INFINITY), 11);
  EXPECT_EQ(slot(NAN), 12);
}

}  // namespace
}  // namespace variate
