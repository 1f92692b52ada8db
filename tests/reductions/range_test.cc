// Reductions of a whole range.
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/reductions/reducing.h"
#include "variate/v1/reductions.grpc.pb.h"

namespace variate::testing {
namespace {

using client::Distribution;
using client::FromSeed;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kInf = std::numeric_limits<double>::infinity();

class Range : public Reducing {
 protected:
  // The source, and its downloaded values, give the oracle's results with the same bits.
  template <typename T>
  void ExpectEverything(const client::Source& source) {
    Reduction reduction = Everything();
    if (!source.message().has_program()) reduction.dtype = kDtypeOf<T>;
    for (const size_t count : {1, 2, 129, 8193, 300'001}) {
      const std::vector<T> values = Draw<T>(source, count);
      Reduced drawn = Must(Try(source, FromSeed(1), count, reduction));
      drawn.result.clear_name();
      ExpectOracle(reduction, NumbersOf(drawn.result),
                   std::vector<double>(values.begin(), values.end()));
      Upload("a", values);
      EXPECT_EQ(Of("a", reduction).result.SerializeAsString(), drawn.result.SerializeAsString());
      const Reduced fused = Of("a", {.statistics = {STATISTIC_SUM, STATISTIC_VARIANCE}, .ddof = 1});
      EXPECT_EQ(fused[STATISTIC_SUM], drawn[STATISTIC_SUM]);
      EXPECT_THAT(fused[STATISTIC_VARIANCE],
                  ::testing::NanSensitiveDoubleEq(drawn[STATISTIC_VARIANCE]));
    }
  }

  absl::StatusOr<v1::ReduceResponse> Call(const v1::ReduceRequest& request) {
    const auto stub = v1::ReduceService::NewStub(
        grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials()));
    grpc::ClientContext context;
    const auto reader = stub->Reduce(&context, request);
    v1::ReduceResponse last;
    for (v1::ReduceResponse response; reader->Read(&response);) last = response;
    const grpc::Status status = reader->Finish();
    if (status.ok()) return last;
    return absl::UnknownError(status.error_message());
  }
};

TEST_F(Range, Float32) { ExpectEverything<float>(Distribution("lognormal", {{"sigma", 0.01}})); }
TEST_F(Range, Float64) { ExpectEverything<double>(Distribution("normal", {{"loc", 3}})); }
TEST_F(Range, Int32) { ExpectEverything<int32_t>(Distribution("poisson", {{"lam", 3}})); }
TEST_F(Range, Int64) {
  ExpectEverything<int64_t>(Distribution("integers", {{"low", -500}, {"high", 900}}));
}

TEST_F(Range, Program) {
  ExpectEverything<double>(client::Program("output double y; y = 1 + 0.01 * max(normal(), 0.0);"));
}

TEST_F(Range, LongVectorsAreSwept) {
  constexpr size_t kLength = 3000, kCount = 5;
  const client::Source source = Distribution("permutation", {{"x", kLength}});
  const std::vector<int64_t> values = Draw<int64_t>(source, kLength * kCount);
  const Reduced reduced = Must(Try(source, FromSeed(1), kCount, {{STATISTIC_SUM}}));
  ASSERT_EQ(reduced.columns.size(), kLength);
  for (size_t column = 0; column < kLength; ++column) {
    int64_t sum = 0;
    for (size_t i = 0; i < kCount; ++i) sum += values[i * kLength + column];
    ASSERT_THAT(NumbersOf(reduced.columns[column]), ElementsAre(sum)) << column;
  }
}

TEST_F(Range, NanInfinityAndNoValuesBehaveAsInNumpy) {
  Upload("a", std::vector{1.0, std::nan(""), 0.0, std::nan("")});
  const Reduced with_nan = Of("a", Everything());
  for (const v1::StatisticValue& value : with_nan.result.statistics()) {
    if (value.has_real()) {
      EXPECT_TRUE(std::isnan(value.real())) << value.statistic();
    }
  }
  EXPECT_EQ(with_nan[STATISTIC_ARGMIN], 1);
  EXPECT_EQ(with_nan[STATISTIC_ARGMAX], 1);
  EXPECT_EQ(with_nan[STATISTIC_COUNT_NONZERO], 3);

  Upload("a", std::vector{1.0, kInf});
  EXPECT_TRUE(std::isnan(Of("a", Everything())[STATISTIC_VARIANCE]));
  EXPECT_EQ(Of("a", Everything())[STATISTIC_LOGSUMEXP], kInf);
  Upload("a", std::vector{0x1p900, 0x1p-900, 0x1p900, 0x1p-901});
  EXPECT_EQ(Of("a", Everything())[STATISTIC_PRODUCT], 0.5);

  Upload("a", std::vector<double>());
  ExpectOracle(Everything(false), NumbersOf(Of("a", Everything(false)).result), {});
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_ARGMAX}}), HasSubstr("need a sample"));
}

TEST_F(Range, QuantilesAreExactWhetherThePilotIsRightOrWrong) {
  constexpr size_t kCount = (1 << 22) + 1;
  const Reduction reduction = {
      .statistics = {STATISTIC_QUANTILE}, .dtype = Dtype::kFloat32, .probabilities = {0, 0.75, 1}};
  std::vector<float> values = Draw<float>(Distribution("normal"), kCount);
  const Reduced drawn = Must(Try(Distribution("normal"), FromSeed(1), kCount, reduction));
  float* const rank = values.data() + kCount / 4 * 3;
  // This leaves only low values in the pilot's part.
  std::nth_element(values.data(), rank, values.data() + kCount);
  const auto [min, max] = std::minmax_element(values.data(), values.data() + kCount);
  EXPECT_THAT(NumbersOf(drawn.result), ElementsAre(*min, *rank, *max));
  Upload("a", values);
  EXPECT_EQ(NumbersOf(Of("a", reduction).result), NumbersOf(drawn.result));
}

TEST_F(Range, GivenEdgesHoldTheirLowerEndAndTheLastItsUpper) {
  Upload("a", std::vector<float>{-1, 0, 0.1f, 1, 9, 10, 11, NAN, INFINITY});
  const v1::Histogram finite = Of("a", {.edges = {0, 1, 10}}).result.histogram();
  EXPECT_THAT(finite.counts(), ElementsAre(2, 3));
  EXPECT_THAT((std::vector{finite.below(), finite.above(), finite.nan()}), ElementsAre(1, 2, 1));
  EXPECT_THAT(Of("a", {.edges = {-kInf, 1, kInf}}).result.histogram().counts(), ElementsAre(3, 5));
  EXPECT_THAT(ErrorOf("a", {.edges = {0, 2, 2}}), HasSubstr("above the last"));
}

TEST_F(Range, CovariesTheOutputsOfAProgram) {
  const client::Source source = client::Program(
      "output float a; output double b[2]; a = normalf(); b[0] = 1e9 + a + normal(); b[1] = row % "
      "7;");
  constexpr size_t kCount = 20'001;
  struct __attribute__((packed)) Sample {
    float a;
    double b[2];
  };
  const std::vector<Sample> samples = Draw<Sample>(source, kCount);
  const auto at = [&](size_t i, int c) -> long double {
    return c == 0 ? samples[i].a : samples[i].b[c - 1];
  };
  const Reduced reduced = Must(Try(source, FromSeed(1), kCount, {.ddof = 1, .covariance = true}));
  ASSERT_EQ(reduced.covariance.size(), 9);
  long double means[3] = {};
  for (size_t i = 0; i < 3 * kCount; ++i) means[i % 3] += at(i / 3, i % 3) / kCount;
  for (int pair = 0; pair < 9; ++pair) {
    long double sum = 0;
    for (size_t i = 0; i < kCount; ++i)
      sum += (at(i, pair / 3) - means[pair / 3]) * (at(i, pair % 3) - means[pair % 3]);
    EXPECT_NEAR(reduced.covariance[pair], sum / (kCount - 1), 1e-12) << pair;
  }
}

TEST_F(Range, DotProductsAreWidenedFirst) {
  std::vector<float> reals(100'000);
  std::iota(reals.begin(), reals.end(), 0.0f);
  Upload("f", reals);
  Upload("i", std::vector<int32_t>(reals.begin(), reals.end()));
  EXPECT_EQ(Of("f", {.statistics = {STATISTIC_SUM}, .times = "f"})[STATISTIC_SUM],
            333'328'333'350'000);
  EXPECT_EQ(Of("i", {.statistics = {STATISTIC_SUM}, .times = "i"}).result.statistics(0).integer(),
            "333328333350000");
  Upload("big", std::vector<int64_t>{1, int64_t{1} << 32});
  EXPECT_THAT(ErrorOf("big", {.statistics = {STATISTIC_SUM}, .times = "big"}),
              HasSubstr("does not fit 64 bits"));
  EXPECT_THAT(ErrorOf("f", {.statistics = {STATISTIC_SUM}, .times = "big"}),
              HasSubstr("and it has 2"));
  // A retry could not tell the two versions apart.
  Upload("/times", std::vector<int64_t>{1, 2});
  EXPECT_THAT(ErrorOf("/times", {.statistics = {STATISTIC_SUM}, .times = "big"}),
              HasSubstr("be another beside times"));
}

TEST_F(Range, StopsAtAStandardErrorAtAFixedCount) {
  const Reduction reduction = {.statistics = {STATISTIC_MEAN, STATISTIC_STDERR},
                               .target_stderr = 1e-3};
  const Reduced stopped =
      Must(Try(Distribution("normal"), FromSeed(1), uint64_t{1} << 50, reduction));
  EXPECT_EQ(stopped.range.count, 1 << 20);
  EXPECT_EQ(
      NumbersOf(stopped.result),
      NumbersOf(
          Must(Try(Distribution("normal"), FromSeed(1), 1 << 20, {reduction.statistics})).result));
  // No event has been seen, which says nothing about the error.
  EXPECT_EQ(Must(Try(Distribution("poisson", {{"lam", 1e-12}}), FromSeed(1), 50'000, reduction))
                .range.count,
            50'000);
}

TEST_F(Range, StreamsEstimatesUntilItIsCancelled) {
  std::stop_source stop;
  const Reduction reduction = {.statistics = {STATISTIC_MEAN, STATISTIC_SKEWNESS},
                               .on_estimates = [&](std::span<const v1::ReduceResult> estimates) {
                                 EXPECT_NEAR(estimates[0].statistics(0).real(), 1, 0.1);
                                 stop.request_stop();
                               }};
  EXPECT_EQ(client_
                .Reduce(Distribution("exponential"), FromSeed(1), uint64_t{1} << 60, reduction,
                        {.stop = stop.get_token()})
                .status()
                .code(),
            absl::StatusCode::kCancelled);
}

TEST_F(Range, ScramblesGiveTheErrorOfSobolPoints) {
  const Address address = {Engine::kScrambledSobol, 5, 0, 0};
  const client::Source source = Distribution("exponential");
  Reduction reduction = {.statistics = {STATISTIC_MEAN, STATISTIC_STDERR}};
  EXPECT_THAT(Try(source, client::FromAddress(address), 4096, reduction).status().message(),
              HasSubstr("scrambles"));
  std::vector<double> means;
  for (int i = 0; i < 8; ++i) {
    means.push_back(Must(Try(source, client::FromAddress(Child(address, i)), 4096,
                             {{STATISTIC_MEAN}}))[STATISTIC_MEAN]);
  }
  reduction.scrambles = 8;
  const Reduced reduced = Must(Try(source, client::FromAddress(address), 4096, reduction));
  ExpectOracle(reduction, NumbersOf(reduced.result), means);
  EXPECT_LT(reduced[STATISTIC_STDERR], 0.1 / std::sqrt(8 * 4096));
  EXPECT_THAT(Try(source, FromSeed(1), 4096, reduction).status().message(),
              HasSubstr("scrambled Sobol"));
}

TEST_F(Range, RefusesWhatWouldHoldTooMuchOrNeverYield) {
  const Reduction product = {.statistics = {v1::STATISTIC_PRODUCT}};
  EXPECT_THAT(Try(Distribution("permutation", {{"x", 1 << 28}}), FromSeed(1), 0, product)
                  .status()
                  .message(),
              HasSubstr("2 GiB"));
  Reduction scrambled = {.statistics = {STATISTIC_MEAN}};
  scrambled.scrambles = 8;
  EXPECT_THAT(Try(Distribution("normal"), client::FromAddress(Address{Engine::kScrambledSobol}), 0,
                  scrambled)
                  .status()
                  .message(),
              HasSubstr("count = 0"));
}

TEST_F(Range, PartialStatesMergeToTheBitsOfOneReduction) {
  constexpr uint64_t kCount = 5 * 16384 + 77;
  for (const v1::Statistic statistic : {STATISTIC_VARIANCE, STATISTIC_KURTOSIS, STATISTIC_ARGMAX}) {
    v1::ReduceRequest whole;
    whole.mutable_source()->mutable_distribution()->mutable_normal();
    whole.mutable_origin()->mutable_address()->set_seed(3);
    whole.add_statistics(statistic);
    whole.mutable_even_bins()->set_count(9);
    whole.mutable_even_bins()->set_high(2);
    whole.set_count(kCount);
    v1::ReduceRequest merge = whole;
    for (uint64_t start = 0; start < kCount; start += 16384) {
      v1::ReduceRequest part = whole;
      part.set_partial(true);
      part.mutable_origin()->mutable_address()->set_offset(start);
      part.set_count(std::min<uint64_t>(16384, kCount - start));
      *merge.add_parts() = Must(Call(part)).state();
    }
    EXPECT_EQ(Must(Call(merge)).results(0).SerializeAsString(),
              Must(Call(whole)).results(0).SerializeAsString());
    merge.mutable_parts()->SwapElements(0, 5);
    EXPECT_THAT(Call(merge).status().message(), HasSubstr("parts[0].count = 77"));
  }
}

}  // namespace
}  // namespace variate::testing
