// The length of a vector in the plane, with the same bits on every device.
#ifndef VARIATE_MATH_HYPOT_H_
#define VARIATE_MATH_HYPOT_H_

#include "variate/math/lanes.h"

namespace variate {

// sqrt(x^2 + y^2), of any floats or doubles, with no overflow or underflow on the way. It is
// infinite if either is, even beside a NaN. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Hypot(V x, V y) {
  using T = Element<V>;
  // Between these the squares need no scaling.
  constexpr T kTiny = sizeof(T) == 4 ? 0x1p-50 : 0x1p-400;
  constexpr T kHuge = 1 / kTiny;
  constexpr T kUp = sizeof(T) == 4 ? 0x1p100 : 0x1p700;
  constexpr T kDown = 1 / kUp;
  const V infinity = V(Format<T>::kInfinity);
  // In this order, a NaN reaches one of the two.
  const V larger = Max(Abs(x), Abs(y));
  const V smaller = Min(Abs(y), Abs(x));
  const auto huge = larger > V(kHuge);
  const auto tiny = larger < V(kTiny);
  const V scale = Select(huge, V(kDown), Select(tiny, V(kUp), V(T{1})));
  const V undo = Select(huge, V(kUp), Select(tiny, V(kDown), V(T{1})));
  const V a = Mul(larger, scale);
  const V b = Mul(smaller, scale);
  const V length = Mul(Sqrt(Fma(a, a, Mul(b, b))), undo);
  return Select(larger == infinity, infinity, Select(smaller == infinity, infinity, length));
}

}  // namespace variate

#endif  // VARIATE_MATH_HYPOT_H_
