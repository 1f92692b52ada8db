// Each way in which the GPU deals segments to its threads, beside the CPU.
#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "kernels/reduce/segment_reduction.h"
#include "tests/kernels/backends.h"

namespace variate {
namespace {

using enum Statistic;

const DistributionSource kNormal = Source("normal", {{"loc", 1.0}, {"scale", 9.0}});

struct Case {
  std::vector<Statistic> statistics = {kSum};
  Dtype dtype = Dtype::kFloat32;
  std::string transform = {};
  uint64_t rows = 1;
  uint64_t row_length = 1;
  bool by_columns = false;
  bool covariance = false;
  std::vector<uint64_t> offsets = {};
  // Whether the values are an array's, from its second element on.
  bool stored = true;
  uint64_t seed = 1;
};

struct Found {
  bool operator==(const Found&) const = default;

  absl::Status status;
  std::vector<std::vector<uint64_t>> series;
  std::vector<double> covariance;
};

std::shared_ptr<const SweepPlan> PlanOf(Backend& backend, const Case& of) {
  const DistributionSource drawn = IsReal(of.dtype)
                                       ? Source(kNormal.name, kNormal.arguments, of.dtype)
                                       : IntegersSource(-999, 999, of.dtype);
  const uint64_t count = 1 + (of.offsets.empty() ? of.rows * of.row_length : of.offsets.back());
  AnySource source = drawn;
  if (of.stored) {
    source = ArraySource{
        MakeArray(backend, of.dtype, {count}, DrawBytes(FastestCpu(), drawn, {}, count))};
  }
  SweepInput input = {MustPrepare(backend, {source, ValuesSink()}),
                      of.by_columns ? Segments(1, of.rows) : Segments(of.rows, of.row_length),
                      of.row_length, of.by_columns};
  if (!of.offsets.empty()) {
    const auto offsets = MakeArray(backend, Dtype::kUint64, {of.offsets.size()},
                                   std::as_bytes(std::span(of.offsets)))
                             .buffer;
    input.segments.emplace(offsets,
                           Survey::Of(backend, *offsets, of.offsets.size() - 1, 4096).value());
  }
  if (!of.transform.empty()) input.transform = Transform::Of(of.transform, of.dtype, {}).value();
  StatisticsSink sink = {of.statistics, {}};
  if (std::ranges::any_of(of.statistics, IsByRank)) {
    sink.probabilities = {0.3, 0.9};
    sink.bins = {7, -5, 5};
  }
  sink.covariance = of.covariance;
  sink.sweeps = std::make_shared<SweepInput>(input);
  return std::static_pointer_cast<const SweepPlan>(MustPrepare(backend, {source, sink}));
}

// All the cases' first slices go in one launch, then all their second ones, and so on.
std::vector<Found> ReduceTogether(Backend& backend, const std::vector<Case>& cases) {
  struct Running {
    std::shared_ptr<const SweepPlan> plan;
    std::unique_ptr<SegmentReduction> reduction;
    Passes passes;
    Pass* pass = nullptr;
  };
  std::vector<Running> all;
  for (const Case& each : cases) {
    const std::shared_ptr<const SweepPlan> plan = PlanOf(backend, each);
    auto reduction = std::make_unique<SegmentReduction>(backend, *plan, kMaxSliceSamples);
    Passes passes = reduction->Run({{.seed = each.stored ? 0 : each.seed, .offset = 1}}, {});
    all.push_back({plan, std::move(reduction), std::move(passes)});
    all.back().pass = all.back().passes.Next();
  }
  std::vector<Found> found(all.size());
  while (true) {
    std::vector<std::pair<size_t, Errand>> errands;
    std::vector<Slice> slices;
    for (size_t i = 0; i < all.size(); ++i) {
      if (!all[i].pass->next || !found[i].status.ok()) continue;
      slices.push_back(errands.emplace_back(i, all[i].pass->next(kMaxSliceSamples)).second.slice);
    }
    if (slices.empty()) return found;
    MustLaunch(backend, slices);
    for (const auto& [i, errand] : errands) {
      found[i].status = errand.finish();
      if (!found[i].status.ok() || !errand.last) continue;
      all[i].pass = all[i].passes.Next();
      found[i].series = all[i].reduction->batch();
      found[i].covariance = all[i].reduction->covariance();
    }
  }
}

// Lengths up to `longest`, but one in `rare` is up to 20,000.
std::vector<uint64_t> Ragged(size_t segments, uint64_t longest, size_t rare = 0) {
  std::mt19937 random(longest);
  std::vector<uint64_t> offsets = {2};
  for (size_t i = 1; i <= segments; ++i) {
    offsets.push_back(offsets.back() +
                      random() % (rare > 0 && i % rare == 0 ? 20'000 : longest + 1));
  }
  return offsets;
}

class GpuSweeps : public GpuTest {
 protected:
  std::vector<Found> ExpectTheCpusBits(const std::vector<Case>& cases, bool may_fail = false) {
    const std::vector<Found> expected = ReduceTogether(FastestCpu(), cases);
    const std::vector<Found> found = ReduceTogether(backend(), cases);
    for (size_t i = 0; i < cases.size(); ++i) {
      EXPECT_EQ(found[i].status, expected[i].status) << "case " << i;
      EXPECT_TRUE(found[i].series == expected[i].series) << "case " << i;
      EXPECT_EQ(found[i].covariance, expected[i].covariance) << "case " << i;
      EXPECT_TRUE(may_fail || (found[i].status.ok() && !found[i].series.empty())) << "case " << i;
    }
    return found;
  }

  // Each alone, as a sum, and with all that the fast kernels add up.
  void ExpectEachAlone(Case shape) {
    shape.transform = "x * float(row % 5) + float(column % 3)";
    ExpectTheCpusBits({shape});
    shape.transform = "";
    shape.statistics = {kSum, kVariance, kMin};
    shape.dtype = Dtype::kFloat64;
    ExpectTheCpusBits({shape});
  }
};

TEST_F(GpuSweeps, ShortRows) {
  for (const uint64_t length : {1, 8, 13, 17, 50})
    ExpectEachAlone({.rows = 1003, .row_length = length});
}

TEST_F(GpuSweeps, RowsOfAWarp) {
  for (const uint64_t length : {65, 128, 129, 300, 512})
    ExpectEachAlone({.rows = 1003, .row_length = length});
}

TEST_F(GpuSweeps, LongRows) {
  for (const uint64_t length : {513, 1024, 1300, 8193, 80'000})
    ExpectEachAlone({.rows = 37, .row_length = length});
  ExpectEachAlone({.rows = 2, .row_length = 300 * kTileSize + 5});
}

TEST_F(GpuSweeps, ShortColumns) {
  for (const uint64_t rows : {4, 11, 20, 64, 200, 333})
    ExpectEachAlone({.rows = rows, .row_length = rows % 20 == 0 ? 3u : 1001u, .by_columns = true});
}

TEST_F(GpuSweeps, LongColumns) {
  for (const uint64_t columns : {2, 9, 70}) {
    for (const uint64_t rows : {600, 20'001})
      ExpectEachAlone({.rows = rows, .row_length = columns, .by_columns = true});
  }
}

TEST_F(GpuSweeps, RaggedSegments) {
  // So many that a warp takes several.
  for (const uint64_t longest : {0, 7, 31, 60})
    ExpectEachAlone({.offsets = Ragged(80'000, longest)});
  for (const uint64_t longest : {120, 256, 700})
    ExpectEachAlone({.offsets = Ragged(20'000, longest)});
  // So few short ones that they join the launch of the long ones.
  ExpectEachAlone({.offsets = Ragged(300, 15'000)});
  for (const uint64_t longest : {5, 20}) ExpectEachAlone({.offsets = Ragged(80'000, longest, 997)});
  ExpectTheCpusBits(
      {{.statistics = {kSum, kMax}, .dtype = Dtype::kInt64, .offsets = Ragged(80'000, 40)}});
}

TEST_F(GpuSweeps, QuantilesHistogramsAndCovariances) {
  const std::vector<Statistic> statistics = {kKurtosis, kQuantile, kLowerTailMean};
  ExpectTheCpusBits({{.statistics = statistics, .rows = 9, .row_length = 20}});
  ExpectTheCpusBits({{.statistics = statistics, .rows = 1, .row_length = 9000}});
  ExpectTheCpusBits({{.statistics = statistics,
                      .rows = 9000,
                      .row_length = 2,
                      .by_columns = true,
                      .covariance = true}});
}

TEST_F(GpuSweeps, SmallOnesShareALaunchAndFailAlone) {
  std::vector<Case> cases;
  for (uint64_t i = 0; i < 24; ++i) {
    cases.push_back({.statistics = {kSkewness, kArgmax, kQuantile, kUpperTailMean},
                     .transform = "x + float(9 / (index - 70000))",
                     .rows = 1 + i % 3,
                     .row_length = 9000 + 900 * i,
                     .stored = i % 2 == 0,
                     .seed = i});
    cases.push_back({.offsets = Ragged(10 + i, 50, 7), .stored = i % 2 == 0, .seed = i});
  }
  const std::vector<Found> found = ExpectTheCpusBits(cases, /*may_fail=*/true);
  EXPECT_EQ(std::ranges::count_if(found, [](const Found& each) { return !each.status.ok(); }), 3);
}

TEST_F(GpuSweeps, ATransformFailsOnlyInsideASegmentAndAtItsFirstPlace) {
  for (Case shape : {Case{.rows = 99, .row_length = 50}, Case{.rows = 9, .row_length = 300},
                     Case{.offsets = Ragged(80'000, 50)}}) {
    // Past a segment's end the kernels see an `x` of 0.
    shape.transform = "x + float(1 / int(x != 0))";
    ExpectTheCpusBits({shape});
    shape.transform = "x + float(1 / (index % 1000 - 777))";
    EXPECT_THAT(ExpectTheCpusBits({shape}, /*may_fail=*/true)[0].status.message(),
                testing::HasSubstr("(at index 777)"));
  }
}

TEST_F(GpuSweeps, OffsetsAreScannedAsOnTheCpu) {
  std::vector<uint64_t> offsets = Ragged(20'001, 300, 1000);
  const auto survey = [&](Backend& on) {
    const Array array =
        MakeArray(on, Dtype::kUint64, {offsets.size()}, std::as_bytes(std::span(offsets)));
    return Survey::Of(on, *array.buffer, offsets.size() - 1, 16);
  };
  const auto numbers = [&](Backend& on) {
    const std::shared_ptr<const Survey> found = survey(on).value();
    std::vector<uint64_t> all = {found->shortest, found->longest};
    for (const Mark& mark : found->marks) all.insert(all.end(), {mark.segment, mark.sample});
    return all;
  };
  EXPECT_EQ(numbers(backend()), numbers(FastestCpu()));
  offsets[15'000] = offsets[8192] = 1;
  EXPECT_THAT(survey(backend()).status().message(), testing::HasSubstr("offsets[8192] = 1"));
}

}  // namespace
}  // namespace variate
