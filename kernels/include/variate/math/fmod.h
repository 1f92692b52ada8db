// The exact remainder of a division.
#ifndef VARIATE_MATH_FMOD_H_
#define VARIATE_MATH_FMOD_H_

#include "variate/math/exact.h"
#include "variate/math/lanes.h"

namespace variate {

// x - y * trunc(x / y) with the sign of x, of any floats or doubles: NaN if x is infinite or y is
// zero. Exact. It takes one division for each 22 bits of the quotient as a float and 51 as a
// double, so 13 and 42 at most.
template <Real T>
VARIATE_INLINE T Fmod(T x, T y) {
  using F = Format<T>;
  constexpr T kStep = sizeof(T) == 4 ? 0x1p-22 : 0x1p-51;
  const T divisor = Abs(y);
  T rest = Abs(x);
  if (!(rest < F::kInfinity && divisor > 0)) return BitCast<T>(F::kNanBits);
  const T normal = divisor < F::kMinNormal ? Mul(divisor, T{0x1p54}) : divisor;
  const UintOf<T> fraction = BitCast<UintOf<T>>(normal) & F::kFractionMask;
  while (rest >= divisor) {
    // The divisor, doubled until the quotient is a whole number that the type holds.
    const T level = BitCast<T>((BitCast<UintOf<T>>(rest) & ~F::kFractionMask) | fraction);
    const T multiple = Max(Mul(level, kStep), divisor);
    rest = Fma(-Floor(rest / multiple), multiple, rest);
    // The quotient may have been rounded up to a whole number.
    if (rest < 0) rest += multiple;
  }
  return TimesSignOf(rest, x);
}

}  // namespace variate

#endif  // VARIATE_MATH_FMOD_H_
