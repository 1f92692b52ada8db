// The portable functions keep their stated error bounds, measured against long double.
#include <numbers>
#include <random>

#include "gtest/gtest.h"
#include "tests/kernels/ulps.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"
#include "variate/math/sincos.h"

namespace variate {
namespace {

template <typename T>
class MathTest : public testing::Test {
 protected:
  static constexpr T kInfinity = Format<T>::kInfinity;
  static constexpr T kNan = -std::numeric_limits<T>::quiet_NaN();

  // Tries numbers of every magnitude in [low, high], and as many spread evenly over the part of it
  // within [-even, even].
  static double WorstError(T low, T high, T even, auto function, auto exact) {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<T> spread(std::max(low, -even), std::min(high, even));
    double worst = 0;
    for (int i = 0; i < 500'000; ++i) {
      for (const T x : {BitCast<T>(static_cast<UintOf<T>>(random())), spread(random)}) {
        if (x >= low && x <= high) worst = std::max(worst, Ulps(function(x), exact(x)));
      }
    }
    return worst;
  }

  static bool IsCanonicalNan(T x) { return BitCast<UintOf<T>>(x) == Format<T>::kNanBits; }
};

TYPED_TEST_SUITE(MathTest, RealTypes);

TYPED_TEST(MathTest, Log) {
  using T = TypeParam;
  const auto log = [](T x) { return Log(x); };
  EXPECT_LT(this->WorstError(std::numeric_limits<T>::denorm_min(), Format<T>::kMax, 3, log, logl),
            1.5);
  EXPECT_EQ(log(1), 0);
  EXPECT_EQ(log(0), -this->kInfinity);
  EXPECT_EQ(log(-T{0}), -this->kInfinity);
  EXPECT_EQ(log(this->kInfinity), this->kInfinity);
  for (const T x : {T{-1}, -this->kInfinity, this->kNan}) EXPECT_TRUE(this->IsCanonicalNan(log(x)));
}

TYPED_TEST(MathTest, LogNearOne) {
  using T = TypeParam;
  EXPECT_LT(this->WorstError(-0.2928, 0.4142, 1, [](T x) { return LogNearOne(x); }, log1pl), 1);
}

TYPED_TEST(MathTest, Log1p) {
  using T = TypeParam;
  const auto log1p = [](T x) { return Log1p(x); };
  EXPECT_LT(this->WorstError(std::nextafter(T{-1}, T{0}), Format<T>::kMax, 2, log1p, log1pl), 2);
  EXPECT_EQ(log1p(-1), -this->kInfinity);
  EXPECT_EQ(log1p(this->kInfinity), this->kInfinity);
  for (const T x : {T{-2}, this->kNan}) EXPECT_TRUE(this->IsCanonicalNan(log1p(x)));
}

TYPED_TEST(MathTest, Exp) {
  using T = TypeParam;
  const auto exp = [](T x) { return Exp(x); };
  EXPECT_LT(this->WorstError(-5000, 5000, Format<T>::kBias, exp, expl), 1);
  EXPECT_LT(this->WorstError(-2, 2, 2, exp, expl), 1);
  EXPECT_EQ(exp(0), 1);
  EXPECT_EQ(exp(-this->kInfinity), 0);
  EXPECT_EQ(exp(-Format<T>::kMax), 0);
  EXPECT_EQ(exp(Format<T>::kMax), this->kInfinity);
  EXPECT_TRUE(this->IsCanonicalNan(exp(this->kNan)));
}

// sin(pi (x + quarters / 2)), reduced exactly to near 0.
long double ExactSinPi(long double x, int quarters) {
  const long double turn = std::fmod(x, 2);
  const long double halves = std::rint(2 * turn);
  const long double angle = std::numbers::pi_v<long double> * (turn - halves / 2);
  const int quadrant = (static_cast<int>(halves) + quarters) & 3;
  return (quadrant < 2 ? 1 : -1) * (quadrant % 2 == 0 ? std::sin(angle) : std::cos(angle));
}

TYPED_TEST(MathTest, SinCosPi) {
  using T = TypeParam;
  constexpr T kReach = 1e30;
  EXPECT_LT(this->WorstError(
                -kReach, kReach, 4, [](T x) { return SinCosPi(x).sin; },
                [](T x) { return ExactSinPi(x, 0); }),
            1.5);
  EXPECT_LT(this->WorstError(
                -kReach, kReach, 4, [](T x) { return SinCosPi(x).cos; },
                [](T x) { return ExactSinPi(x, 1); }),
            1.5);
  EXPECT_EQ(SinCosPi(Format<T>::kMax).cos, 1);
  EXPECT_TRUE(this->IsCanonicalNan(SinCosPi(this->kInfinity).sin));
  EXPECT_TRUE(this->IsCanonicalNan(SinCosPi(this->kNan).cos));
}

}  // namespace
}  // namespace variate
