// The hyperbolic functions with the same bits on every device.
#ifndef VARIATE_MATH_HYPERBOLIC_H_
#define VARIATE_MATH_HYPERBOLIC_H_

#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"

namespace variate {

// (exp(size) + sign * exp(-size)) / 2, for size >= 0 and a sign of 1 or -1.
//
// With size = k log(2) + r and q = sign / 4^k, it is 2^(k - 1) ((1 + q) cosh(r) + (1 - q) sinh(r)),
// which needs no division and does not cancel at k = 0.
template <typename V>
VARIATE_INLINE V MeanOfExponentials(V size, Element<V> sign) {
  using T = Element<V>;
  constexpr T kOverflows = sizeof(T) == 4 ? 90 : 711;
  const ExpReduction<V> reduced(Min(V(kOverflows), size));
  const V q = PowerOfTwo(Max(Mul(reduced.whole, V(T{-2})), V(T{-100})));
  const Twofold<V> even = TwofoldFma(q, V(sign), V(T{1}));
  const V odd = Fma(q, V(-sign), V(T{1}));
  const V square = Mul(reduced.rest, reduced.rest);
  const V sinh_tail = Fma(Mul(SinhPolynomial(square), square), reduced.rest, reduced.low);
  const V tail = Fma(Mul(CoshPolynomial(square), square), even.high, Fma(sinh_tail, odd, even.low));
  const V scaled = Fma(reduced.high, odd, even.high) + tail;
  // In two factors, since 2^(k - 1) may overflow.
  return Mul(Mul(scaled, V(T{4})), PowerOfTwo(reduced.whole - T{3}));
}

// sinh(x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Sinh(V x) {
  return TimesSignOf(MeanOfExponentials(Abs(x), -1), x);
}

// cosh(x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Cosh(V x) {
  return MeanOfExponentials(Abs(x), 1);
}

// tanh(x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Tanh(V x) {
  using T = Element<V>;
  constexpr T kRoundsToOne = 20;
  const V size = Abs(x);
  const V square = Mul(size, size);
  const V near = Fma(Mul(TanhPolynomial(square), square), size, size);
  const V bounded = Min(size, V(kRoundsToOne));
  const V far = Fma(V(T{1}) / (ModerateExp(bounded + bounded) + T{1}), V(T{-2}), V(T{1}));
  return TimesSignOf(Select(size > V(T{0.625}), far, near), x);
}

}  // namespace variate

#endif  // VARIATE_MATH_HYPERBOLIC_H_
