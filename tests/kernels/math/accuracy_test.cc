// The C library's functions keep their stated error bounds, measured against long double.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "gtest/gtest.h"
#include "tests/kernels/ulps.h"
#include "variate/math/functions.h"

namespace variate {
namespace {

constexpr int kTrials = 25'000;

// The largest error seen, and where.
class WorstCase {
 public:
  template <typename T>
  void Add(T value, long double exact, T x, T y = 0, T least = Format<T>::kMinNormal) {
    const double error = std::isnan(value) && std::isnan(exact) ? 0 : Ulps(value, exact, least);
    if (error <= error_) return;
    error_ = std::isnan(error) ? Format<double>::kInfinity : error;
    x_ = x;
    y_ = y;
  }

  testing::AssertionResult IsUnder(double bound) const {
    return testing::AssertionResult(error_ < bound) << error_ << " ulp at " << x_ << ", " << y_;
  }

 private:
  double error_ = 0;
  double x_ = 0;
  double y_ = 0;
};

template <typename T>
class Arguments {
 public:
  T AnyBits() { return BitCast<T>(static_cast<UintOf<T>>(random_())); }

  // Drawn in long double, so that every bit of a small result is random.
  T Between(long double low, long double high) {
    return static_cast<T>(low + (high - low) * 0x1p-64L * random_());
  }

  // Spread evenly over the binades from 2^low to 2^high.
  T OfSize(int low, int high) {
    return std::ldexp(Between(1, 2), low + static_cast<int>(random_() % (high - low)));
  }

  T Subnormal() { return Format<T>::kMinNormal * OfSize(-Format<T>::kFractionBits, 0); }

  T EitherSign(T x) { return random_() % 2 == 0 ? x : -x; }

 private:
  std::mt19937_64 random_{1};
};

// Tries any bits, small numbers, and numbers spread evenly up to `near` and to `far` in size.
template <auto kFunction>
WorstCase Sweep(long double (*exact)(long double), double near, double far) {
  using T = decltype(kFunction(0));
  Arguments<T> draw;
  WorstCase worst;
  for (int i = 0; i < kTrials; ++i) {
    for (const T x : {draw.AnyBits(), draw.EitherSign(draw.OfSize(-30, 0)),
                      draw.Between(-near, near), draw.Between(-far, far)}) {
      worst.Add(kFunction(x), exact(x), x);
    }
  }
  return worst;
}

// Tries any bits, and pairs of like size in every binade.
template <auto kFunction>
WorstCase SweepPairs(long double (*exact)(long double, long double)) {
  using T = decltype(kFunction(0, 0));
  Arguments<T> draw;
  WorstCase worst;
  for (int i = 0; i < kTrials; ++i) {
    for (const T x : {draw.AnyBits(), draw.Between(-4, 4), draw.Subnormal()}) {
      for (const T y : {draw.AnyBits(), x * draw.Between(-2, 2), x * draw.OfSize(-8, 8)}) {
        worst.Add(kFunction(x, y), exact(x, y), x, y);
      }
    }
  }
  return worst;
}

template <typename T>
class AccuracyTest : public testing::Test {};

TYPED_TEST_SUITE(AccuracyTest, RealTypes);

TYPED_TEST(AccuracyTest, Exponentials) {
  using T = TypeParam;
  EXPECT_TRUE(Sweep<Expm1<T>>(expm1l, 2, 40).IsUnder(1.5));
  EXPECT_TRUE(Sweep<Expm1<T>>(expm1l, 20, Format<T>::kBias).IsUnder(1.5));
  EXPECT_TRUE(Sweep<Exp2<T>>(exp2l, 2, Format<T>::kBias + 80).IsUnder(1));
}

TYPED_TEST(AccuracyTest, Logarithms) {
  using T = TypeParam;
  EXPECT_TRUE(Sweep<Log2<T>>(log2l, 1.5, 4).IsUnder(1.5));
  EXPECT_TRUE(Sweep<Log10<T>>(log10l, 1.5, 4).IsUnder(1.5));
}

TYPED_TEST(AccuracyTest, Pow) {
  using T = TypeParam;
  Arguments<T> draw;
  EXPECT_TRUE(SweepPairs<Pow<T>>(powl).IsUnder(1));
  // Results of every size, where a large y magnifies the error of the logarithm.
  WorstCase worst;
  for (int i = 0; i < kTrials; ++i) {
    for (const T x : {Abs(draw.AnyBits()), draw.Between(0.5, 2),
                      1 + draw.EitherSign(draw.OfSize(-Format<T>::kFractionBits, -1))}) {
      const T y = draw.Between(-Format<T>::kBias - 60, Format<T>::kBias + 10) / std::log2(x);
      worst.Add(Pow(x, y), powl(x, y), x, y);
      worst.Add(Pow(-x, std::rint(y)), powl(-x, std::rint(y)), -x, std::rint(y));
    }
  }
  EXPECT_TRUE(worst.IsUnder(1));
}

TYPED_TEST(AccuracyTest, Hyperbolic) {
  using T = TypeParam;
  for (const int far : {20, Format<T>::kBias}) {
    EXPECT_TRUE(Sweep<Sinh<T>>(sinhl, 2, far).IsUnder(1.5));
    EXPECT_TRUE(Sweep<Cosh<T>>(coshl, 2, far).IsUnder(1.5));
  }
  EXPECT_TRUE(Sweep<Tanh<T>>(tanhl, 1, 21).IsUnder(1.5));
}

TYPED_TEST(AccuracyTest, Trigonometric) {
  using T = TypeParam;
  constexpr T kFar = 2 * kModerateAngle<T>;
  EXPECT_TRUE(Sweep<Sin<T>>(sinl, 7, kFar).IsUnder(2));
  EXPECT_TRUE(Sweep<Cos<T>>(cosl, 7, kFar).IsUnder(2));
  EXPECT_TRUE(Sweep<Tan<T>>(tanl, 7, kFar).IsUnder(4));
}

TYPED_TEST(AccuracyTest, TrigonometricWhereTheReductionCancels) {
  using T = TypeParam;
  Arguments<T> draw;
  WorstCase sin_and_cos, tan;
  const auto add = [&](T x) {
    sin_and_cos.Add(Sin(x), sinl(x), x);
    sin_and_cos.Add(Cos(x), cosl(x), x);
    tan.Add(Tan(x), tanl(x), x);
  };
  for (int i = 0; i < kTrials; ++i) {
    const long double quadrants = std::rint(draw.OfSize(0, Format<T>::kFractionBits));
    add(static_cast<T>(quadrants * std::numbers::pi_v<long double> / 2));
  }
  // The float and the double that come nearest to a multiple of pi / 2.
  add(sizeof(T) == 4 ? std::ldexp(16367173.0, 72) : std::ldexp(6381956970095103.0, 797));
  EXPECT_TRUE(sin_and_cos.IsUnder(2));
  EXPECT_TRUE(tan.IsUnder(4));
}

TYPED_TEST(AccuracyTest, ModerateFormsHaveTheSameBits) {
  using T = TypeParam;
  Arguments<T> draw;
  const auto bits = [](T x) { return BitCast<UintOf<T>>(x); };
  for (int i = 0; i < kTrials; ++i) {
    const T x = draw.EitherSign(draw.OfSize(-4, std::ilogb(kModerateAngle<T>)));
    ASSERT_EQ(bits(ModerateSin(x)), bits(Sin(x))) << x;
    ASSERT_EQ(bits(ModerateCos(x)), bits(Cos(x))) << x;
    ASSERT_EQ(bits(ModerateTan(x)), bits(Tan(x))) << x;
  }
}

TYPED_TEST(AccuracyTest, InverseTrigonometric) {
  using T = TypeParam;
  EXPECT_TRUE(Sweep<Atan<T>>(atanl, 2, 20).IsUnder(1.5));
  EXPECT_TRUE(SweepPairs<Atan2<T>>(atan2l).IsUnder(2));
  EXPECT_TRUE(Sweep<Asin<T>>(asinl, 0.6, 1.01).IsUnder(1.5));
  EXPECT_TRUE(Sweep<Acos<T>>(acosl, 0.6, 1.01).IsUnder(1.5));
}

TYPED_TEST(AccuracyTest, ErrorFunctions) {
  using T = TypeParam;
  EXPECT_TRUE(Sweep<Erf<T>>(erfl, 1.5, 7).IsUnder(1.5));
  EXPECT_TRUE(Sweep<Erfc<T>>(erfcl, 4, sizeof(T) == 4 ? 11 : 28).IsUnder(4));
}

TYPED_TEST(AccuracyTest, Lgamma) {
  using T = TypeParam;
  Arguments<T> draw;
  const auto exact = [](long double x) {
    int sign;
    return lgammal_r(x, &sign);
  };
  WorstCase positive, negative;
  for (int i = 0; i < kTrials; ++i) {
    const T beside_whole = std::rint(draw.Between(1, 20)) + draw.EitherSign(draw.OfSize(-50, -1));
    for (const T x : {Abs(draw.AnyBits()), draw.Between(0, 5), draw.OfSize(-10, 30),
                      draw.Between(0, 30), beside_whole}) {
      positive.Add(Lgamma(x), exact(x), x, T{0}, T{0.5});
      const T least = std::clamp(exact(1.0L + x), 1.0L, 1.0L * Format<T>::kMax);
      negative.Add(Lgamma(-x), exact(-x), -x, T{0}, least);
    }
  }
  EXPECT_TRUE(positive.IsUnder(4));
  EXPECT_TRUE(negative.IsUnder(4));
}

TYPED_TEST(AccuracyTest, FmodIsExact) {
  using T = TypeParam;
  Arguments<T> draw;
  constexpr double kAnyError = std::numeric_limits<double>::min();
  EXPECT_TRUE(SweepPairs<Fmod<T>>(fmodl).IsUnder(kAnyError));
  // Quotients that round to a whole number from either side, and subnormal divisors.
  WorstCase worst;
  for (int i = 0; i < kTrials; ++i) {
    for (const T y : {draw.Between(0, 1), draw.Subnormal()}) {
      const T x = y * std::rint(draw.OfSize(0, 60));
      worst.Add(Fmod(x, y), fmodl(x, y), x, y);
    }
  }
  EXPECT_TRUE(worst.IsUnder(kAnyError));
}

TYPED_TEST(AccuracyTest, Hypot) {
  using T = TypeParam;
  EXPECT_TRUE(SweepPairs<Hypot<T>>(hypotl).IsUnder(1.5));
}

}  // namespace
}  // namespace variate
