// The error function and its complement, with the same bits on every device.
#ifndef VARIATE_MATH_ERF_H_
#define VARIATE_MATH_ERF_H_

#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"

namespace variate {

// erf(x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Erf(V x) {
  using T = Element<V>;
  constexpr T kRoundsToOne = sizeof(T) == 4 ? 4 : 6;
  const V size = Abs(x);
  const V near = Fma(ErfPolynomial(Mul(x, x)), size, size);
  const V far = T{1} - ModerateExp(LogErfcPolynomial(Min(size, V(kRoundsToOne)) - T{1}));
  return TimesSignOf(Select(size > V(T{1}), far, near), x);
}

// 1 - erf(x), of any float or double. Error: under 4 ulp, to the end of the tail.
//
// (1 + 2 a) exp(a^2) erfc(a) stays near 1 and is smooth in a / (a + 3), after Shepherd and
// Laframboise (1981).
template <typename V>
VARIATE_INLINE V Erfc(V x) {
  using T = Element<V>;
  constexpr T kRoundsToZero = sizeof(T) == 4 ? 10.1 : 27.3;
  const V a = Min(V(kRoundsToZero), Abs(x));
  const V q = a / (a + T{3});
  const V excess = Mul(ErfcPolynomial(q - T{0.5}), q);
  const ExpReduction<V> gaussian(TwofoldProduct(-a, a));
  const V near_one = gaussian.NearOne();
  const V scaled = Fma(near_one, excess, near_one) / Fma(a, V(T{2}), V(T{1}));
  const V tail = TimesPowerOfTwo(scaled, gaussian.whole);
  return Select(x < V(T{0}), T{2} - tail, tail);
}

}  // namespace variate

#endif  // VARIATE_MATH_ERF_H_
