// Logarithms with the same bits on every device.
#ifndef VARIATE_MATH_LOG_H_
#define VARIATE_MATH_LOG_H_

#include "variate/math/lanes.h"
#include "variate/math/polynomials.h"

namespace variate {

inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;

// log(2) = kLn2High + kLn2Low. The first has few enough bits that any exponent times it is exact.
template <typename T>
inline constexpr T kLn2High = sizeof(T) == 4 ? 0x1.62e4p-1 : 0x1.62e42fee00000p-1;
template <typename T>
inline constexpr T kLn2Low = sizeof(T) == 4 ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;

// log(1 + x) for 1 + x within a factor of sqrt(2) of 1. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V LogNearOne(V x) {
  return Fma(Mul(LogPolynomial(x), x), x, x);
}

// A positive, finite number as (1 + rest) * 2^exponent, with 1 + rest within a factor of sqrt(2)
// of 1.
template <typename V>
struct LogReduction {
  using T = Element<V>;

  VARIATE_INLINE explicit LogReduction(V x) {
    const auto subnormal = x < V(Format<T>::kMinNormal);
    *this = OfNormal(Select(subnormal, Mul(x, V(T{0x1p54})), x));
    exponent = exponent - Select(subnormal, V(T{54}), V(T{0}));
  }

  // Sooner, for a number that is not subnormal.
  VARIATE_INLINE static LogReduction OfNormal(V x) {
    using F = Format<T>;
    const auto bits = BitCast<UintOf<T>>(x);
    const auto from_root_half = bits - BitCast<UintOf<T>>(static_cast<T>(0x1.6a09e667f3bcdp-1));
    const auto exponent = BitCast<IntOf<T>>(from_root_half) >> F::kFractionBits;
    return {BitCast<T>(bits - (from_root_half & ~F::kFractionMask)) - T{1}, Convert<T>(exponent)};
  }

  // The same for x = 1 - complement, which keeps the digits that x has lost near 1.
  VARIATE_INLINE static LogReduction OfNormal(V x, V complement) {
    const LogReduction reduced = OfNormal(x);
    return {Select(reduced.exponent == V(T{0}), -complement, reduced.rest), reduced.exponent};
  }

  // The number's natural logarithm. Error: under 2 ulp.
  VARIATE_INLINE V Natural() const {
    return Fma(exponent, V(static_cast<T>(kLn2)), LogNearOne(rest));
  }

  // log(1 + rest) * (high + low).
  VARIATE_INLINE V LogTimes(T high, T low) const {
    return Fma(rest, V(high), Mul(rest, Fma(Mul(LogPolynomial(rest), rest), V(high), V(low))));
  }

  V rest;
  V exponent;

 private:
  VARIATE_INLINE LogReduction(V rest_part, V exponent_part)
      : rest(rest_part), exponent(exponent_part) {}
};

// `finite` where x is positive and finite, and elsewhere what any logarithm of x is.
template <typename V>
VARIATE_INLINE V WithLogLimits(V x, V finite) {
  using T = Element<V>;
  using F = Format<T>;
  const V not_positive = Select(x == V(T{0}), V(-F::kInfinity), V(BitCast<T>(F::kNanBits)));
  return Select(x > V(T{0}), Select(x < V(F::kInfinity), finite, x), not_positive);
}

// The natural logarithm, of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Log(V x) {
  using T = Element<V>;
  const auto [rest, exponent] = LogReduction<V>(x);
  return WithLogLimits(
      x, Fma(exponent, V(kLn2High<T>), Fma(exponent, V(kLn2Low<T>), LogNearOne(rest))));
}

// log(1 + x), of any float or double. Error: under 2 ulp.
template <typename V>
VARIATE_INLINE V Log1p(V x) {
  using T = Element<V>;
  const V sum = x + T{1};
  const V log = Log(sum);
  // The first-order correction for what rounding dropped from the sum.
  const V corrected = log + (x - (sum - T{1})) / sum;
  return Select(Abs(x) < V(T{0.25}), LogNearOne(x),
                Select(Abs(log) < V(Format<T>::kInfinity), corrected, log));
}

}  // namespace variate

#endif  // VARIATE_MATH_LOG_H_
