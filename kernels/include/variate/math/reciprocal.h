// Reciprocals with no division, which on a GPU would branch.
#ifndef VARIATE_MATH_RECIPROCAL_H_
#define VARIATE_MATH_RECIPROCAL_H_

#include "variate/math/lanes.h"

namespace variate {

// 1 / x, where both are normal numbers well within the type's range. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V Reciprocal(V x) {
  using T = Element<V>;
  // Negating the exponent, and the fraction with it, is right to 5%.
  constexpr UintOf<T> kMirror = sizeof(T) == 4 ? 0x7EF311C7 : 0x7FDE623822FC16E6;
  V inverse = BitCast<T>(kMirror - BitCast<UintOf<T>>(x));
  // Each of these steps cubes the error, and the last squares it.
  VARIATE_UNROLL
  for (int step = 0; step < (sizeof(T) == 4 ? 1 : 2); ++step) {
    const V error = Fma(-x, inverse, V(T{1}));
    inverse = Fma(inverse, Fma(error, error, error), inverse);
  }
  return Fma(inverse, Fma(-x, inverse, V(T{1})), inverse);
}

}  // namespace variate

#endif  // VARIATE_MATH_RECIPROCAL_H_
