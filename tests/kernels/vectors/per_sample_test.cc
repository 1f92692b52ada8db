// Parameters that differ from sample to sample give the values of `Draws`.
#include "kernels/job/per_sample.h"

#include <cstring>
#include <vector>

#include "kernels/program/compile.h"
#include "tests/kernels/backends.h"
#include "variate/variate.h"

namespace variate {
namespace {

constexpr Address kStart = {.seed = 11, .subsequence = 3, .offset = (uint64_t{1} << 32) - 500};

class PerSampleTest : public BackendTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override { Open(GetParam() ? "cuda" : "fastest"); }

  template <typename T>
  Array ArrayOf(const std::vector<T>& values) const {
    return MakeArray(backend(), kDtypeOf<T>, {values.size()}, std::as_bytes(std::span(values)));
  }

  void ExpectDraws(const DistributionSource& source, const PerSample::Arrays& arrays,
                   auto distribution_of_row) const {
    // On a GPU, each thread makes several.
    const uint64_t count = GetParam() ? 3'000'001 : 5001;
    const PerSample drawn = PerSample::Make(source, arrays).value();
    ASSERT_TRUE(drawn.CheckRows(backend()).ok());
    const Job job = {drawn.SourceFor(*program::Compile(drawn.text()).value()), ValuesSink()};
    const Outcome outcome = RunJob(backend(), job, kStart, count, count - 70);
    for (uint64_t row = 0; row < count; row += row < 2000 || row + 200 > count ? 1 : 13) {
      const auto expected = Draws(Advance(kStart, row))(distribution_of_row(row));
      const auto bytes = std::as_bytes(std::span(&expected, 1));
      ASSERT_TRUE(std::equal(bytes.begin(), bytes.end(), &outcome.bytes.at(row * bytes.size())))
          << source.name << ", row " << row;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, PerSampleTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "cuda" : "cpu"; });

TEST_P(PerSampleTest, EachRowHasTheDrawOfItsParameters) {
  // On both sides of the samplers' switches.
  std::vector<float> wide(1001);
  for (size_t i = 0; i < wide.size(); ++i) wide[i] = static_cast<float>((1 + i % 5) << i % 13) / 64;
  const std::vector<double> shares = {0, 0.01, 0.3, 0.5, 0.6, 0.99, 1};
  const std::vector<int32_t> trials = {5, 100, 7000, 0, 1, 64, 1'000'000, 3, 17, 40, 900, 2, 8, 77};
  const auto at = [](const auto& values, uint64_t row) -> double {
    return values[row % values.size()];
  };
  ExpectDraws(Source("gamma", {{"scale", 3.0}}, Dtype::kFloat32), {{"shape", ArrayOf(wide)}},
              [&](uint64_t row) { return Gamma<float>{at(wide, row), 3}; });
  ExpectDraws(Source("normal", {{"loc", absl::int128(-2)}}), {{"scale", ArrayOf(wide)}},
              [&](uint64_t row) { return Normal<double>{-2, at(wide, row)}; });
  ExpectDraws(Source("binomial", {}), {{"n", ArrayOf(trials)}, {"p", ArrayOf(shares)}},
              [&](uint64_t row) { return Binomial<int64_t>{at(trials, row), at(shares, row)}; });
}

}  // namespace
}  // namespace variate
