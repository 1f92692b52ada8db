// The samplers that invert, against their quantile functions in long double.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/kernels/distributions/references.h"
#include "tests/kernels/distributions/scripted_words.h"
#include "tests/kernels/ulps.h"
#include "variate/continuous.h"
#include "variate/math/reciprocal.h"

namespace variate {
namespace {

// A uniform number and its complement, each with all its digits.
struct Level {
  long double MinusLogAbove() const { return below < 0.5 ? -std::log1p(-below) : -std::log(above); }
  Level Mirrored() const { return {above, below}; }

  long double below;
  long double above;
};

using Quantile = std::function<long double(Level)>;

// By Newton's method on the tail's logarithm.
long double NormalQuantile(Level u) {
  const long double tail = std::min(u.below, u.above);
  long double z = std::sqrt(-2 * std::log(2 * tail));
  for (int i = 0; i < 7; ++i) {
    z += std::log(NormalTail(z) / tail) * NormalTail(z) * std::sqrt(2 * kPi) * std::exp(z * z / 2);
  }
  return u.below < u.above ? -z : z;
}

// A distribution's inverse sampler, whatever its type.
template <typename T>
struct Inverse {
  template <typename Distribution>
  explicit Inverse(const Distribution& distribution) {
    EXPECT_FALSE(distribution.Check());
    distribution.WithInverseSampler([&](const auto& sampler) {
      words = sampler.kWords;
      sample = [sampler](const std::vector<uint32_t>& script) {
        return SampleFrom(sampler, script);
      };
    });
  }

  // For a sampler with cells, which must outlive this.
  template <HasCells Sampler>
  explicit Inverse(const Sampler* sampler)
      : words(Sampler::kWords),
        sample([sampler](const auto& script) { return SampleFrom(*sampler, script); }) {}

  // The uniform number is `from_end` and a half from one end, after so many further words of zeros.
  std::pair<T, Level> At(uint64_t from_end, bool upper, int zeros = 0) const {
    const uint64_t bits = upper ? ~from_end : from_end;
    std::vector<uint32_t> script = words == 1 ? Split(static_cast<uint32_t>(bits)) : Split(bits);
    script.resize(words + zeros);
    const long double tail = std::ldexp(from_end + 0.5L, -32 * (words + zeros));
    const Level level = {tail, 1 - tail};
    return {sample(Then(script, {kHalf, 0, 0})), upper ? level.Mirrored() : level};
  }

  int words = 0;
  std::function<T(const std::vector<uint32_t>&)> sample;
};

// Errors count in the last place of the value, or of `least` where the value is smaller.
template <typename T>
double WorstUlps(const Inverse<T>& inverse, const Quantile& quantile, T least) {
  std::mt19937_64 random(1);
  double worst = 0;
  const auto look = [&](std::pair<T, Level> at) {
    worst = std::max(worst, Ulps(at.first, quantile(at.second), least));
  };
  for (int i = 0; i < 20'000; ++i) {
    const int width = 32 * inverse.words - 1;
    look(inverse.At(random() >> (64 - width) >> (i % 4 < 2 ? 0 : random() % width), i % 2));
  }
  for (int zeros = 0; zeros < 24; ++zeros) {
    for (const bool upper : {false, true}) look(inverse.At(0, upper, zeros));
  }
  return worst;
}

template <typename T>
class InversionTest : public testing::Test {
 protected:
  static constexpr T kRelative = Format<T>::kMinNormal;

  static double Worst(const auto& distribution, T least, const Quantile& quantile) {
    return WorstUlps(Inverse<T>(distribution), quantile, least);
  }
};
TYPED_TEST_SUITE(InversionTest, RealTypes);

TYPED_TEST(InversionTest, TheNormalAndItsRelatives) {
  using T = TypeParam;
  EXPECT_LT(this->Worst(StandardNormal<T>{}, 1, NormalQuantile), 4);
  EXPECT_LT(this->Worst(Lognormal<T>{40, 0.0625}, this->kRelative,
                        [](Level u) { return std::exp(40 + NormalQuantile(u) / 16); }),
            6);
  constexpr double kInfinity = Format<double>::kInfinity;
  for (const auto& [a, b] : {std::pair(-kInfinity, kInfinity),
                             {-1.0, 2.0},
                             {2.5, kInfinity},
                             {-9.0, -5.5},
                             {0.25, 0.5},
                             {29.0, 29.5}}) {
    const long double inside =
        a > 0 ? NormalTail(a) - NormalTail(b) : NormalTail(-b) - NormalTail(-a);
    EXPECT_LT(this->Worst(TruncatedNormal<T>{0, 1, a, b}, 1,
                          [&](Level u) {
                            return NormalQuantile({NormalTail(-a) + u.below * inside,
                                                   NormalTail(b) + u.above * inside});
                          }),
              6)
        << a << " " << b;
  }
}

TYPED_TEST(InversionTest, TheLightTails) {
  using T = TypeParam;
  EXPECT_LT(
      this->Worst(Gumbel<T>{}, 1, [](Level u) { return -std::log(u.Mirrored().MinusLogAbove()); }),
      4);
  EXPECT_LT(this->Worst(Laplace<T>{}, 1,
                        [](Level u) {
                          return u.below < 0.5 ? std::log(2 * u.below) : -std::log(2 * u.above);
                        }),
            3);
  EXPECT_LT(this->Worst(Logistic<T>{}, 1, [](Level u) { return std::log(u.below / u.above); }), 4);
  EXPECT_LT(this->Worst(Rayleigh<T>{}, this->kRelative,
                        [](Level u) { return std::sqrt(2 * u.MinusLogAbove()); }),
            3);
  for (const double mode : {0.0, 1.0, 3.0}) {
    EXPECT_LT(this->Worst(Triangular<T>{0, mode, 3}, 2,
                          [&](Level u) {
                            return u.below * 3 < mode ? std::sqrt(3 * mode * u.below)
                                                      : 3 - std::sqrt(3 * (3 - mode) * u.above);
                          }),
              3)
        << mode;
  }
}

TYPED_TEST(InversionTest, Cauchy) {
  EXPECT_LT(this->Worst(StandardCauchy<TypeParam>{}, 1,
                        [](Level u) {
                          return u.below < 0.5 ? -1 / std::tan(kPi * u.below)
                                               : 1 / std::tan(kPi * u.above);
                        }),
            5);
}

TYPED_TEST(InversionTest, TheRootsKeepTheirDigitsAtBothEnds) {
  using T = TypeParam;
  for (const double a : {0.01, 0.499, 0.5, 1.0, 3.0, 1e9}) {
    // A root of low order magnifies a double's rounding. A float is then rounded from a double.
    const double bound = sizeof(T) == 4 && a < 0.5 ? 1 : 6 * std::max(1.0, 1 / a);
    EXPECT_LT(this->Worst(Pareto<T>{a}, this->kRelative,
                          [&](Level u) { return std::expm1(u.MinusLogAbove() / a); }),
              bound)
        << a;
    EXPECT_LT(this->Worst(Power<T>{a}, this->kRelative,
                          [&](Level u) { return std::exp(-u.Mirrored().MinusLogAbove() / a); }),
              bound)
        << a;
    EXPECT_LT(this->Worst(Weibull<T>{a}, this->kRelative,
                          [&](Level u) { return std::pow(u.MinusLogAbove(), 1.0L / a); }),
              bound)
        << a;
  }
}

// The same for the floats' usual sampler, which must be a table of cubics.
double WorstOfRows(const auto& distribution, float least, const Quantile& quantile) {
  return distribution.WithSampler([&]<typename Sampler>(const Sampler& sampler) {
    if constexpr (Sampler::kTable == Table::kQuantileRows) {
      return WorstUlps(Inverse<float>(&sampler), quantile, least);
    }
    return Format<double>::kInfinity;
  });
}

TEST(QuantileRowsTest, InvertTheirWords) {
  constexpr float kRelative = Format<float>::kMinNormal;
  EXPECT_LT(WorstOfRows(Gumbel<float>{0.5, 2}, 2,
                        [](Level u) { return 0.5 - 2 * std::log(u.Mirrored().MinusLogAbove()); }),
            4);
  EXPECT_LT(WorstOfRows(Logistic<float>{}, 1, [](Level u) { return std::log(u.below / u.above); }),
            4);
  EXPECT_LT(WorstOfRows(Rayleigh<float>{}, kRelative,
                        [](Level u) { return std::sqrt(2 * u.MinusLogAbove()); }),
            4);
  EXPECT_LT(WorstOfRows(StandardCauchy<float>{}, 1,
                        [](Level u) {
                          return u.below < 0.5 ? -1 / std::tan(kPi * u.below)
                                               : 1 / std::tan(kPi * u.above);
                        }),
            4);
  for (const double sigma : {0.0625, 1.0}) {
    EXPECT_LT(WorstOfRows(Lognormal<float>{3, sigma}, kRelative,
                          [&](Level u) { return std::exp(3 + sigma * NormalQuantile(u)); }),
              4)
        << sigma;
  }
  for (const double a : {1.0, 3.0, 30.0}) {
    EXPECT_LT(WorstOfRows(Pareto<float>{a}, kRelative,
                          [&](Level u) { return std::expm1(u.MinusLogAbove() / a); }),
              4)
        << a;
    EXPECT_LT(WorstOfRows(Weibull<float>{a}, kRelative,
                          [&](Level u) { return std::pow(u.MinusLogAbove(), 1.0L / a); }),
              4)
        << a;
  }
}

TEST(QuantileRowsTest, GiveWayWhereCubicsOrFloatsCannotHoldTheQuantile) {
  const auto has_cells = []<typename Sampler>(const Sampler&) { return HasCells<Sampler>; };
  EXPECT_FALSE((Lognormal<float>{0, 5}.WithSampler(has_cells)));
  EXPECT_FALSE((Laplace<float>{1e7, 1}.WithSampler(has_cells)));
  EXPECT_FALSE(Rayleigh<float>{1e-30}.WithSampler(has_cells));
}

// With a small df, the radius overflows where the value does not.
TYPED_TEST(InversionTest, StudentsTIsItsRadiusTimesItsSine) {
  using T = TypeParam;
  std::mt19937_64 random(3);
  for (const double df : {0.002, 1.0, 5.0, 1e15}) {
    double worst = 0;
    StandardT<T>{df}.WithSampler([&](const auto& sampler) {
      using U = Either<std::remove_cvref_t<decltype(sampler)>::kWords == 2, uint32_t, uint64_t>;
      const auto level = [](U bits) { return std::ldexp(bits + 0.5L, -8 * int{sizeof(U)}); };
      for (int i = 0; i < 20'000; ++i) {
        const auto [radial, angular] = std::pair<U, U>(random(), static_cast<U>(random()) >> 1);
        const std::vector<uint32_t> script = Then(Split(radial), Split(angular));
        if (WordsTaken(sampler, script) > script.size()) continue;
        const long double exponential = Level{level(~radial), level(radial)}.MinusLogAbove();
        const long double radius = std::sqrt(df * std::expm1(2 * exponential / df));
        worst = std::max(
            worst, Ulps(SampleFrom(sampler, script), radius * std::sin(kPi * level(angular))));
      }
    });
    EXPECT_LT(worst, 6 * std::max(1.0, sizeof(T) == 4 ? 1 : 1 / df)) << df;
  }
}

TYPED_TEST(InversionTest, ReciprocalIsWithinAnUlp) {
  using T = TypeParam;
  std::mt19937_64 random(2);
  double worst = 0;
  for (int i = 0; i < 200'000; ++i) {
    const T x = std::ldexp(std::uniform_real_distribution<T>(1, 2)(random), i % 241 - 120);
    worst = std::max({worst, Ulps(Reciprocal(x), 1.0L / x), Ulps(Reciprocal(-x), -1.0L / x)});
  }
  EXPECT_LT(worst, 1);
}

}  // namespace
}  // namespace variate
