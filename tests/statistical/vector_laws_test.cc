// The joint laws of vectors. Each test also meets a source that is slightly wrong.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

#include "client/exact/chi_square.h"
#include "tests/kernels/vectors/sources.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using Vector = std::vector<int32_t>;
using Law = std::function<long double(const Vector&)>;

constexpr uint64_t kCount = 200'000;

std::vector<Vector> DrawnVectors(const DistributionSource& source, uint64_t count = kCount) {
  const Vector numbers = DrawVectors<int32_t>(FastestCpu(), source, {.seed = 1}, count);
  const auto size = static_cast<int64_t>(numbers.size() / count);
  std::vector<Vector> samples;
  for (auto at = numbers.begin(); at != numbers.end(); at += size)
    samples.emplace_back(at, at + size);
  return samples;
}

// Over all the vectors of numbers below `limit`.
double Tail(const std::vector<Vector>& samples, int limit, const Law& law) {
  const size_t size = samples.front().size();
  std::vector<uint64_t> all(static_cast<size_t>(std::pow(limit, size)));
  for (const Vector& sample : samples) {
    ++all.at(std::accumulate(sample.rbegin(), sample.rend(), size_t{0},
                             [&](size_t code, int32_t number) { return code * limit + number; }));
  }
  std::vector<uint64_t> counts;
  std::vector<long double> probabilities;
  Vector sample(size);
  for (size_t code = 0; code < all.size(); ++code) {
    for (size_t i = 0, rest = code; i < size; ++i, rest /= limit) {
      sample[i] = static_cast<int32_t>(rest % limit);
    }
    const long double probability = law(sample);
    if (probability == 0 && all[code] > 0) return 0;
    if (probability == 0) continue;
    counts.push_back(all[code]);
    probabilities.push_back(probability);
  }
  return exact::TestCounts(counts, probabilities).tail;
}

// One item after another, each by its weight among those that are left.
Law InTurn(const Reals& weights, bool replace = false) {
  return [=](const Vector& sample) {
    Reals left = weights;
    long double probability = 1;
    for (const int32_t item : sample) {
      probability *= left[item] / std::max(std::reduce(left.begin(), left.end()), 1e-300);
      if (!replace) left[item] = 0;
    }
    return probability;
  };
}

long double Ways(int n, int k) {
  return k > n
             ? 0
             : std::exp(std::lgamma(n + 1.0L) - std::lgamma(k + 1.0L) - std::lgamma(n - k + 1.0L));
}

TEST(VectorLawTest, AllOrdersAreEquallyLikely) {
  std::vector<Vector> samples = DrawnVectors(PermutationOf(5));
  EXPECT_GT(Tail(samples, 5, InTurn(Reals(5, 1))), kFalseAlarm);
  // As if one comparison in ten tied, and the tie went to the lower item.
  for (size_t i = 0; i < samples.size(); i += 10) std::sort(&samples[i][1], &samples[i][3]);
  EXPECT_LT(Tail(samples, 5, InTurn(Reals(5, 1))), kFalseAlarm);
}

TEST(VectorLawTest, ChoicesTakeTheirItemsInTurn) {
  struct Case {
    Reals weights;
    int size;
    bool replace;
    bool weighted;
  };
  const Reals uneven = Tabulated(14, [](size_t i) { return (i + 3) % 5; });
  for (const auto& [weights, size, replace, weighted] :
       {Case{Reals(4, 1), 3, true, false}, Case{Reals(6, 1), 3, false, false},
        Case{Reals(10, 1), 2, false, false}, Case{uneven, 2, true, true},
        Case{uneven, 2, false, true}, Case{{5, 0, 1, 2, 0.1}, 3, false, true}}) {
    const auto items = static_cast<int>(weights.size());
    Reals wrong = weights;
    wrong[0] *= 1.1;
    const auto tail = [&](const Reals& p) {
      return Tail(DrawnVectors(ChoiceOf(items, size, replace, p)), items, InTurn(weights, replace));
    };
    EXPECT_GT(tail(weighted ? weights : Reals()), kFalseAlarm) << size << " of " << items;
    EXPECT_LT(tail(wrong), kFalseAlarm) << size << " of " << items;
  }
}

TEST(VectorLawTest, TinyWeightsKeepTheirProportionsOnceTheLargeAreTaken) {
  const auto tail = [](double last) {
    return Tail(DrawnVectors(ChoiceOf(4, 3, false, {1e-250, 1e300, 2e-250, last})), 4,
                [](const Vector& sample) {
                  return sample[0] == 1 ? InTurn({1, 0, 2, 3})({sample[1], sample[2]}) : 0;
                });
  };
  EXPECT_GT(tail(3e-250), kFalseAlarm);
  EXPECT_LT(tail(3.2e-250), kFalseAlarm);
}

TEST(VectorLawTest, ASubsetOfAHugePopulationIncludesAllPartsAlike) {
  constexpr int64_t kItems = int64_t{3} << 60;
  const auto tail = [](int64_t items) {
    const auto drawn = DrawVectors<int64_t>(FastestCpu(), ChoiceOf(items, 500, false), {}, 400);
    std::vector<uint64_t> counts(48);
    for (const int64_t item : drawn) ++counts.at(item >> 56);
    return exact::TestCounts(counts, std::vector(48, 1.0L / 48)).tail;
  };
  EXPECT_GT(tail(kItems), kFalseAlarm);
  EXPECT_LT(tail(kItems - kItems / 200), kFalseAlarm);
}

TEST(VectorLawTest, MultinomialCountsHaveTheirJointProbabilities) {
  // The first are tallied, and the second binomial. The last takes what the others leave.
  for (const int n : {6, 100}) {
    const auto tail = [&](double first) {
      std::vector<Vector> samples = DrawnVectors(MultinomialOf(n, {first, 0.01, 0.5}));
      for (Vector& sample : samples) {
        EXPECT_EQ(std::reduce(sample.begin(), sample.end()), n);
        sample.pop_back();
      }
      return Tail(samples, n + 1, [&](const Vector& k) {
        return Ways(n, k[0]) * Ways(n - k[0], k[1]) * std::pow(0.97L, k[0]) *
               std::pow(0.01L, k[1]) * std::pow(0.02L, n - k[0] - k[1]);
      });
    };
    EXPECT_GT(tail(0.97), kFalseAlarm) << n;
    EXPECT_LT(tail(0.968), kFalseAlarm) << n;
  }
}

TEST(VectorLawTest, ColorsHaveTheirJointProbabilities) {
  const auto tail = [](double last) {
    return Tail(DrawnVectors(ColorsOf({4, 0, 9, last}, 8)), 9, [](const Vector& k) {
      if (std::reduce(k.begin(), k.end()) != 8) return 0.0L;
      return Ways(4, k[0]) * Ways(0, k[1]) * Ways(9, k[2]) * Ways(30, k[3]) / Ways(43, 8);
    });
  };
  EXPECT_GT(tail(30), kFalseAlarm);
  EXPECT_LT(tail(31), kFalseAlarm);
}

// How many standard errors the sample covariances of some pairs are off, at worst.
template <typename T>
double WorstCovariance(const DistributionSource& source, uint64_t count, const Reals& mean,
                       const std::function<double(size_t, size_t)>& covariance) {
  const std::vector<T> values = DrawVectors<T>(FastestCpu(), source, {.seed = 2}, count);
  const size_t size = mean.size();
  double worst = 0;
  for (const size_t i : {size_t{0}, size / 2, size - 1}) {
    for (size_t j = 0; j < size; ++j) {
      double sum = 0;
      double squares = 0;
      for (size_t row = 0; row < values.size(); row += size) {
        const double off =
            (values[row + i] - mean[i]) * (values[row + j] - mean[j]) - covariance(i, j);
        sum += off;
        squares += off * off;
      }
      EXPECT_FALSE(std::isnan(sum));
      worst = std::max(worst, std::abs(sum) / std::sqrt(squares));
    }
  }
  return worst;
}

TEST(VectorLawTest, DirichletPartsHaveTheirCovariances) {
  const Reals alpha = {0.3, 1, 2.5, 0.05, 6.15};
  const auto worst = [&](const Reals& drawn) {
    const Reals mean = Tabulated(5, [&](size_t i) { return alpha[i] / 10; });
    return WorstCovariance<float>(DirichletOf(drawn), kCount, mean, [&](size_t i, size_t j) {
      return mean[i] * ((i == j ? 1 : 0) - mean[j]) / 11;
    });
  };
  EXPECT_LT(worst(alpha), 5);
  // The means are the same.
  EXPECT_GT(worst(Tabulated(5, [&](size_t i) { return alpha[i] * 1.04; })), 5);
}

TEST(VectorLawTest, TheStrandsOfALongDirichletShareNoDraws) {
  constexpr size_t kSize = 41;
  constexpr double kAlpha = 0.9;
  const auto worst = [&](double drawn) {
    const auto covariance = [&](size_t i, size_t j) {
      return ((i == j ? 1 : 0) - 1.0 / kSize) / kSize / (kSize * kAlpha + 1);
    };
    return WorstCovariance<float>(DirichletOf(Reals(kSize, drawn)), 10'000,
                                  Reals(kSize, 1.0 / kSize), covariance);
  };
  EXPECT_LT(worst(kAlpha), 5.5);
  EXPECT_GT(worst(1.2 * kAlpha), 5.5);
}

TEST(VectorLawTest, TinyAlphasPickOneCornerInProportion) {
  for (const double unit : {1e-8, 1e-300, 1e-320}) {
    const auto values =
        DrawVectors<float>(FastestCpu(), DirichletOf({unit, 0, 3 * unit}), {}, 20'000);
    double sums[3] = {};
    for (size_t i = 0; i < values.size(); ++i) sums[i % 3] += values[i];
    EXPECT_NEAR(sums[0], 5000, 310) << unit;
    EXPECT_EQ(sums[1], 0) << unit;
    EXPECT_NEAR(sums[0] + sums[2], 20'000, 1e-3) << unit;
  }
}

TEST(VectorLawTest, NormalVectorsHaveTheirCovariances) {
  for (const auto& [size, count, wrong] :
       {std::tuple(3, 200'000, 1.03), std::tuple(1000, 400, 2.0)}) {
    const auto at = [](double distance) { return 2 * std::pow(-0.8, distance); };
    const auto worst = [&](double scale) {
      return WorstCovariance<double>(
          NormalOf(size, [&](double distance) { return scale * at(distance); }), count, Reals(size),
          [&](double i, double j) { return at(std::abs(i - j)); });
    };
    EXPECT_LT(worst(1), 5) << size;
    EXPECT_GT(worst(wrong), 5) << size;
  }
}

TEST(VectorEdgeCaseTest, SingularCovariance) {
  const auto at = [](double distance) { return std::exp(-100 * std::pow(distance / 100, 2) - 10); };
  const auto values = DrawVectors<double>(FastestCpu(), NormalOf(100, at), {}, 20'000);
  EXPECT_TRUE(std::ranges::all_of(values, [](double x) { return std::isfinite(x); }));
  const auto products = [&](size_t i, size_t j) {
    double sum = 0;
    for (size_t row = 0; row < values.size(); row += 100) sum += values[row + i] * values[row + j];
    return sum;
  };
  EXPECT_NEAR(products(0, 10) / std::sqrt(products(0, 0) * products(10, 10)), 0.368, 0.031);
  EXPECT_NEAR(products(99, 99) / 20'000 / at(0), 1, 0.05);
}

TEST(VectorEdgeCaseTest, AVariableOfNoVarianceIsItsMeanAndAMultipleStaysOne) {
  const auto x = DrawVectors<double>(
      FastestCpu(), NormalOf({7, 0, 0}, {0, 0, 0, 0, 1e-20, -3, 0, -3, 9e20}), {}, 100);
  for (size_t row = 0; row < x.size(); row += 3) {
    EXPECT_EQ(x[row], 7);
    EXPECT_NEAR(x[row + 2] / x[row + 1], -3e20, 1e6);
  }
}

TEST(VectorEdgeCaseTest, ManyCategories) {
  const Reals weights = Tabulated(1 << 24, [](size_t i) { return i < 1 << 23 ? 2 : 1; });
  const auto drawn = Draw<int32_t>(FastestCpu(), CategoricalOf(weights), {}, 100'000);
  const auto upper = std::ranges::count_if(drawn, [](int32_t index) { return index >= 1 << 23; });
  EXPECT_TRUE(upper >= 32'589 && upper <= 34'080) << upper;
}

void ExpectNoZeroWeightIn(Backend& backend, uint64_t count) {
  const ReductionResult result = Reduce(backend, CategoricalOf({0.33, 0.34, 0, 0.33}),
                                        AllStatistics(EvenBins{4, -0.5, 3.5}), {}, count);
  const std::vector<uint64_t> counts = result.histogram.value_or(HistogramResult()).counts;
  EXPECT_EQ(counts.at(2), 0);
  EXPECT_EQ(counts[0] + counts[1] + counts[3], count);
}

TEST(VectorEdgeCaseTest, ZeroWeights) { ExpectNoZeroWeightIn(FastestCpu(), 10'000'000); }
TEST_F(GpuTest, ZeroWeights) { ExpectNoZeroWeightIn(backend(), 1'000'000'000); }

}  // namespace
}  // namespace variate
