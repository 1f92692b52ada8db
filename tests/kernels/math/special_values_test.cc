// The C library's functions agree with C at zeros, infinities, NaNs and the ends of their ranges,
// and are exact where they say so.
#include <cmath>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tests/kernels/ulps.h"
#include "variate/math/functions.h"

namespace variate {
namespace {

// Each edge with its neighbours, in both signs.
template <typename T>
std::vector<T> Edges() {
  using L = std::numeric_limits<T>;
  const T overflow = std::log(L::max());
  const T all_whole = 1 / L::epsilon();
  std::vector<T> values = {L::quiet_NaN(), -L::quiet_NaN()};
  for (const T edge : {T{0},
                       L::denorm_min(),
                       L::min(),
                       std::sqrt(L::min()),
                       L::epsilon(),
                       T{0.5},
                       T{0.625},
                       T{1},
                       T{1.5},
                       T{2},
                       T{2.5},
                       T{3},
                       T{3.5},
                       T{4},
                       T{6},
                       overflow,
                       overflow + std::log(T{2}),
                       T{L::max_exponent},
                       T{L::digits - L::min_exponent},
                       kModerateAngle<T>,
                       all_whole,
                       2 * all_whole,
                       std::sqrt(L::max()),
                       L::max()}) {
    for (const T x : {std::nextafter(edge, T{0}), edge, std::nextafter(edge, L::infinity())}) {
      values.insert(values.end(), {x, -x});
    }
  }
  return values;
}

// NaNs, zeros, infinities and signs match, and anything else is near.
template <typename T>
bool Agrees(T value, long double exact, T least = Format<T>::kMinNormal) {
  if (std::isnan(exact)) return std::isnan(value);
  if (exact == 0 || std::isinf(static_cast<T>(exact))) {
    return value == static_cast<T>(exact) && std::signbit(value) == std::signbit(exact);
  }
  return std::signbit(value) == std::signbit(exact) && Ulps(value, exact, least) < 4;
}

template <auto kFunction>
testing::AssertionResult AgreesAtEdges(long double (*exact)(long double)) {
  for (const auto x : Edges<decltype(kFunction(0))>()) {
    if (Agrees(kFunction(x), exact(x))) continue;
    return testing::AssertionFailure() << x << " gives " << kFunction(x);
  }
  return testing::AssertionSuccess();
}

template <auto kFunction>
testing::AssertionResult AgreesAtEdges(long double (*exact)(long double, long double)) {
  const auto edges = Edges<decltype(kFunction(0, 0))>();
  for (const auto x : edges) {
    for (const auto y : edges) {
      if (Agrees(kFunction(x, y), exact(x, y))) continue;
      return testing::AssertionFailure() << x << ", " << y << " gives " << kFunction(x, y);
    }
  }
  return testing::AssertionSuccess();
}

template <typename T>
class SpecialValuesTest : public testing::Test {};

TYPED_TEST_SUITE(SpecialValuesTest, RealTypes);

TYPED_TEST(SpecialValuesTest, OneArgument) {
  using T = TypeParam;
  EXPECT_TRUE(AgreesAtEdges<Expm1<T>>(expm1l));
  EXPECT_TRUE(AgreesAtEdges<Exp2<T>>(exp2l));
  EXPECT_TRUE(AgreesAtEdges<Log2<T>>(log2l));
  EXPECT_TRUE(AgreesAtEdges<Log10<T>>(log10l));
  EXPECT_TRUE(AgreesAtEdges<Sin<T>>(sinl));
  EXPECT_TRUE(AgreesAtEdges<Cos<T>>(cosl));
  EXPECT_TRUE(AgreesAtEdges<Tan<T>>(tanl));
  EXPECT_TRUE(AgreesAtEdges<Atan<T>>(atanl));
  EXPECT_TRUE(AgreesAtEdges<Asin<T>>(asinl));
  EXPECT_TRUE(AgreesAtEdges<Acos<T>>(acosl));
  EXPECT_TRUE(AgreesAtEdges<Sinh<T>>(sinhl));
  EXPECT_TRUE(AgreesAtEdges<Cosh<T>>(coshl));
  EXPECT_TRUE(AgreesAtEdges<Tanh<T>>(tanhl));
  EXPECT_TRUE(AgreesAtEdges<Erf<T>>(erfl));
  EXPECT_TRUE(AgreesAtEdges<Erfc<T>>(erfcl));
}

TYPED_TEST(SpecialValuesTest, Lgamma) {
  using T = TypeParam;
  for (const T x : Edges<T>()) {
    int sign;
    EXPECT_TRUE(Agrees(Lgamma(x), lgammal_r(x, &sign), T{1})) << x << " gives " << Lgamma(x);
  }
}

TYPED_TEST(SpecialValuesTest, TwoArguments) {
  using T = TypeParam;
  EXPECT_TRUE(AgreesAtEdges<Pow<T>>(powl));
  EXPECT_TRUE(AgreesAtEdges<Atan2<T>>(atan2l));
  EXPECT_TRUE(AgreesAtEdges<Fmod<T>>(fmodl));
  EXPECT_TRUE(AgreesAtEdges<Hypot<T>>(hypotl));
}

TYPED_TEST(SpecialValuesTest, Limits) {
  using T = TypeParam;
  constexpr T kInfinity = Format<T>::kInfinity;
  for (const T one : {Exp2(T{0}), Cos(T{0}), Cosh(T{0}), Erfc(T{0}), Tanh(kInfinity),
                      Erf(kInfinity), -Expm1(-kInfinity), Pow(T{-1}, kInfinity)}) {
    EXPECT_EQ(one, 1);
  }
  EXPECT_EQ(Erfc(-kInfinity), 2);
  EXPECT_EQ(Atan(kInfinity), std::atan(kInfinity));
  EXPECT_EQ(Asin(T{1}), std::asin(T{1}));
  EXPECT_EQ(Acos(T{-1}), std::acos(T{-1}));
  EXPECT_EQ(Atan2(T{0}, T{-1}), std::acos(T{-1}));
  // A common way to write pi.
  EXPECT_EQ(4 * Atan(T{1}), std::acos(T{-1}));
  EXPECT_EQ(Hypot(T{3}, T{-4}), 5);
}

TYPED_TEST(SpecialValuesTest, PowersOfTwoAndTenAreExact) {
  using T = TypeParam;
  using L = std::numeric_limits<T>;
  for (int n = L::min_exponent - L::digits; n < L::max_exponent; ++n) {
    const T power = std::ldexp(T{1}, n);
    EXPECT_EQ(Exp2(static_cast<T>(n)), power);
    EXPECT_EQ(Pow(T{2}, static_cast<T>(n)), power);
    EXPECT_EQ(Log2(power), n);
  }
  T power = 1;
  for (int n = 0; n <= (sizeof(T) == 4 ? 10 : 22); ++n, power *= 10) {
    EXPECT_EQ(Log10(power), n);
    EXPECT_EQ(Pow(T{10}, static_cast<T>(n)), power);
  }
}

TYPED_TEST(SpecialValuesTest, WholePowersAndRootsAreExact) {
  using T = TypeParam;
  for (int whole = 2; whole < 4096; ++whole) {
    const T base = whole;
    T power = 1;
    for (int n = 1; power * base < 2 / std::numeric_limits<T>::epsilon(); ++n) {
      power *= base;
      ASSERT_EQ(Pow(base, static_cast<T>(n)), power) << base << "^" << n;
      ASSERT_EQ(Pow(-base, static_cast<T>(n)), n % 2 == 0 ? power : -power) << -base << "^" << n;
    }
    ASSERT_EQ(Pow(base * base, T{0.5}), base);
    const T inexact = base / 7;
    ASSERT_EQ(Pow(inexact, T{1}), inexact);
    ASSERT_EQ(Pow(inexact, T{2}), inexact * inexact);
  }
}

}  // namespace
}  // namespace variate
