// The inverse trigonometric functions, in radians, with the same bits on every device.
#ifndef VARIATE_MATH_INVERSE_TRIGONOMETRIC_H_
#define VARIATE_MATH_INVERSE_TRIGONOMETRIC_H_

#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"

namespace variate {

// quadrants * pi / 2 + t * (1 + tail), for 0, 1 or 2 quadrants.
template <typename V>
VARIATE_INLINE V PastQuadrants(V quadrants, V t, V tail) {
  using T = Element<V>;
  const Twofold<V> head = TwofoldSum(Mul(quadrants, V(kHalfPiHigh<T>)), t);
  return head.high + Fma(t, tail, Fma(quadrants, V(kHalfPiLow<T>), head.low));
}

// atan(t) / t - 1, for |t| <= 1.
template <typename V>
VARIATE_INLINE V AtanTail(V t) {
  const V square = Mul(t, t);
  return Mul(AtanPolynomial(square), square);
}

// atan(x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Atan(V x) {
  using T = Element<V>;
  const V size = Abs(x);
  const auto steep = size > V(T{1});
  const V t = Select(steep, V(T{-1}) / size, size);
  return TimesSignOf(PastQuadrants(Select(steep, V(T{1}), V(T{0})), t, AtanTail(t)), x);
}

// The angle of the point (x, y), in [-pi, pi], for any floats or doubles, with the special cases of
// C's `atan2`. Error: under 2 ulp.
template <typename V>
VARIATE_INLINE V Atan2(V y, V x) {
  using T = Element<V>;
  const V run = Abs(x);
  const V rise = Abs(y);
  const auto steep = rise > run;
  // Two zeros lie on the axis, and two infinities on the diagonal.
  const V ratio = Select(rise == run, Select(run == V(T{0}), run, V(T{1})),
                         Select(steep, -run, rise) / Select(steep, rise, run));
  const V t = TimesSignOf(ratio, x);
  const V quadrants = Select(steep, V(T{1}), T{1} - TimesSignOf(V(T{1}), x));
  return TimesSignOf(PastQuadrants(quadrants, t, AtanTail(t)), y);
}

// asin(x), of any float or double: NaN outside [-1, 1]. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Asin(V x) {
  using T = Element<V>;
  const V size = Abs(x);
  // asin(x) = pi / 2 - 2 asin(sqrt((1 - x) / 2)).
  const auto far = size > V(T{0.5});
  const V square = Select(far, Fma(size, V(T{-0.5}), V(T{0.5})), Mul(x, x));
  const V t = Select(far, Mul(Sqrt(square), V(T{-2})), size);
  const V tail = Mul(AsinPolynomial(square), square);
  return TimesSignOf(PastQuadrants(Select(far, V(T{1}), V(T{0})), t, tail), x);
}

// acos(x), of any float or double: NaN outside [-1, 1]. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Acos(V x) {
  using T = Element<V>;
  const V size = Abs(x);
  // acos(x) = 2 asin(sqrt((1 - x) / 2)) = pi - acos(-x).
  const auto far = size > V(T{0.5});
  const V square = Select(far, Fma(size, V(T{-0.5}), V(T{0.5})), Mul(x, x));
  const V sign = TimesSignOf(V(T{1}), x);
  const V t = Select(far, Mul(Sqrt(square), sign + sign), -x);
  const V tail = Mul(AsinPolynomial(square), square);
  return PastQuadrants(Select(far, T{1} - sign, V(T{1})), t, tail);
}

}  // namespace variate

#endif  // VARIATE_MATH_INVERSE_TRIGONOMETRIC_H_
