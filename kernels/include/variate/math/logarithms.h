// Logarithms to other bases and to more precision, with the same bits on every device.
#ifndef VARIATE_MATH_LOGARITHMS_H_
#define VARIATE_MATH_LOGARITHMS_H_

#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"
#include "variate/math/log.h"
#include "variate/math/polynomials.h"

namespace variate {

// The logarithm to base 2, of any float or double. Exact for powers of 2. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Log2(V x) {
  using T = Element<V>;
  const LogReduction<V> reduced(x);
  return WithLogLimits(x, reduced.exponent + reduced.LogTimes(kLog2EHigh<T>, kLog2ELow<T>));
}

// The logarithm to base 10, of any float or double. Exact for the powers of 10 that the type holds.
// Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Log10(V x) {
  using T = Element<V>;
  const LogReduction<V> reduced(x);
  const V low =
      Fma(reduced.exponent, V(kLog10TwoLow<T>), reduced.LogTimes(kLog10EHigh<T>, kLog10ELow<T>));
  return WithLogLimits(x, Fma(reduced.exponent, V(kLog10TwoHigh<T>), low));
}

// The natural logarithm of a positive, finite x, to about ten more bits than the type holds.
template <typename V>
VARIATE_INLINE Twofold<V> TwofoldLog(V x) {
  using T = Element<V>;
  constexpr T kTwelfthHigh = sizeof(T) == 4 ? 0x1.555556p-4 : 0x1.5555555555555p-4;
  constexpr T kTwelfthLow = sizeof(T) == 4 ? -0x1.555556p-29 : 0x1.5555555555555p-58;
  const LogReduction<V> reduced(x);
  // log(1 + rest) = 2 atanh(u / 2) = u + u^3 (1 / 12 + ...), for u = rest / (1 + rest / 2).
  const V half = Mul(reduced.rest, V(T{0.5}));
  const V inverse = V(T{1}) / (half + T{1});
  const V u = Mul(reduced.rest, inverse);
  const V u_low = Mul(Fma(-u, half, reduced.rest - u), inverse);
  const Twofold<V> square = TwofoldProduct(u, u);
  const Twofold<V> cube = TwofoldProduct(square.high, u);
  const Twofold<V> series = TwofoldFma(AtanhPolynomial(square.high), square.high, V(kTwelfthHigh));
  const Twofold<V> log = TwofoldFma(cube.high, series.high, u);
  // The low parts count to first order: u's by the derivative, 1 / (1 - u^2 / 4).
  V low = Fma(u_low, Horner(square.high, T{1}, T{0.25}, T{0.0625}), log.low);
  low = Fma(Fma(square.low, u, cube.low), series.high, low);
  low = Fma(cube.high, series.low + kTwelfthLow, low);
  const Twofold<V> sum = TwofoldSum(Mul(reduced.exponent, V(kLn2High<T>)), log.high);
  return {sum.high, sum.low + Fma(reduced.exponent, V(kLn2Low<T>), low)};
}

}  // namespace variate

#endif  // VARIATE_MATH_LOGARITHMS_H_
