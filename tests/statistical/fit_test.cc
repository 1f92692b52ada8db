// Chi-square tests on fixed seeds. With under 1000 of them, a change of values that is right has
// less than one chance in 1000 of failing here.
#include <algorithm>
#include <cmath>

#include "kernels/job/families.h"
#include "tests/kernels/backends.h"
#include "tests/statistical/oracles.h"
#include "variate/reducers/extremes.h"

namespace variate {
namespace {

constexpr double kFalseAlarm = 1e-6;

double Quantile(const Oracle& oracle, long double probability) {
  uint64_t low = OrderKey(-Format<double>::kMax);
  uint64_t high = OrderKey(Format<double>::kMax);
  while (high - low > 1) {
    const uint64_t middle = low + (high - low) / 2;
    (oracle.below(FromOrderKey<double>(middle)) < probability ? low : high) = middle;
  }
  return FromOrderKey<double>(high);
}

// The probability of a value below `edge`, once it is rounded to the dtype.
long double RoundedBelow(const Oracle& oracle, double edge) {
  return VisitDtype(oracle.source.dtype.value_or(Dtype::kFloat64), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return oracle.below(edge);
    } else {
      constexpr T kInfinity = Format<T>::kInfinity;
      T reached = static_cast<T>(edge);
      if (reached < edge) reached = std::nextafter(reached, kInfinity);
      return oracle.below(
          (static_cast<long double>(reached) + std::nextafter(reached, -kInfinity)) / 2);
    }
  });
}

// `counts` has one more element than `edges`.
double Fit(const Oracle& oracle, std::span<const double> edges, std::span<const uint64_t> counts) {
  std::vector<long double> probabilities;
  long double before = 0;
  for (const double edge : edges) {
    const long double below = RoundedBelow(oracle, edge);
    probabilities.push_back(below - before);
    before = below;
  }
  probabilities.push_back(1 - before);
  return ChiSquareTail(counts, probabilities);
}

class FitTest : public BackendTest, public testing::WithParamInterface<size_t> {
 protected:
  const Oracle oracle_ = Oracles()[GetParam()];
  const Address address_ = {.seed = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, FitTest, testing::Range<size_t>(0, Oracles().size()));

// `draw(source)` gives the values.
void ExpectOnlyTheRightSourceFits(const Oracle& oracle, auto draw) {
  std::vector<double> edges;
  for (int percent = 1; percent < 100; ++percent) {
    edges.push_back(Quantile(oracle, percent / 100.0L));
  }
  for (long double tail = 0.005; tail > 1e-5; tail /= 2) {
    edges.insert(edges.end(), {Quantile(oracle, tail), Quantile(oracle, 1 - tail)});
  }
  std::ranges::sort(edges);
  const auto fit = [&](const DistributionSource& source) {
    std::vector<uint64_t> counts(edges.size() + 1);
    for (const long double value : draw(source)) {
      ++counts[std::ranges::upper_bound(edges, value) - edges.begin()];
    }
    return Fit(oracle, edges, counts);
  };
  EXPECT_GT(fit(oracle.source), kFalseAlarm) << oracle.name;
  EXPECT_LT(fit(oracle.slightly_wrong), kFalseAlarm) << oracle.name;
}

TEST_P(FitTest, DrawnValuesFitAndSlightlyWrongOnesDoNot) {
  ExpectOnlyTheRightSourceFits(oracle_, [&](const DistributionSource& source) {
    return DrawWide(FastestCpu(), source, address_, 1 << 20);
  });
}

// The draws of one long run.
template <typename Distribution>
std::vector<long double> DrawAgainAndAgain(const auto& family, const Arguments& arguments,
                                           const Address& address) {
  const auto read = [&](const auto&... parameter) {
    using P = ParameterOf<Distribution>;
    [[maybe_unused]] const auto number = [](auto x) { return static_cast<P>(x); };
    return Distribution{std::visit(number, arguments.find(parameter.name)->second)...};
  };
  Distribution distribution = std::apply(read, family.parameters);
  if constexpr (requires { distribution.highest; }) --distribution.highest;
  std::vector<long double> values(1 << 20);
  std::ranges::generate(values,
                        [&, draw = Draws(address)]() mutable { return draw(distribution); });
  return values;
}

TEST_P(FitTest, SoDoTheDrawsOfARun) {
  ExpectOnlyTheRightSourceFits(oracle_, [&](const DistributionSource& source) {
    const Dtype dtype = MustPrepare(FastestCpu(), {source, ValuesSink()})->dtype();
    std::vector<long double> values;
    ForEachForm([&]<typename Form>(const auto& family, Form) {
      if (family.name != source.name || kDtypeOf<typename Form::type::Value> != dtype) return;
      values = DrawAgainAndAgain<typename Form::type>(family, source.arguments, address_);
    });
    return values;
  });
}

TEST_P(FitTest, TenBillionValuesFitOnTheGpu) {
  Open("cuda");
  if (IsSkipped() || HasFailure()) return;
  const double low = Quantile(oracle_, 1e-8);
  const StatisticsSink sink = {{}, EvenBins{1000, low, Quantile(oracle_, 1 - 1e-8L)}};
  const auto fit = [&](const DistributionSource& source, uint64_t count) {
    HistogramResult histogram =
        Reduce(backend(), source, sink, address_, count).histogram.value_or(HistogramResult());
    EXPECT_EQ(histogram.nan, 0);
    histogram.counts.insert(histogram.counts.begin(), histogram.below);
    histogram.counts.back() += histogram.above;
    histogram.edges.pop_back();
    return Fit(oracle_, histogram.edges, histogram.counts);
  };
  EXPECT_GT(fit(oracle_.source, 10'000'000'000), kFalseAlarm) << oracle_.name;
  EXPECT_LT(fit(oracle_.slightly_wrong, 1'000'000'000), kFalseAlarm) << oracle_.name;
}

}  // namespace
}  // namespace variate
