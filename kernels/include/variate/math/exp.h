// The exponential function with the same bits on every device.
#ifndef VARIATE_MATH_EXP_H_
#define VARIATE_MATH_EXP_H_

#include "variate/math/lanes.h"
#include "variate/math/log.h"
#include "variate/math/polynomials.h"

namespace variate {

// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
template <typename T>
inline constexpr T kRoundingShift = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;

// exp(x) = near_one * 2^(shifted - kRoundingShift).
template <typename V>
struct ExpParts {
  VARIATE_INLINE explicit ExpParts(V x) {
    using T = Element<V>;
    shifted = Fma(x, V(static_cast<T>(0x1.71547652b82fep0)), V(kRoundingShift<T>));
    const V whole = shifted - kRoundingShift<T>;
    const V rest = Fma(whole, V(-kLn2Low<T>), Fma(whole, V(-kLn2High<T>), x));
    near_one = Fma(Mul(ExpPolynomial(rest), rest), rest, rest) + T{1};
  }

  V shifted;
  V near_one;
};

// The same bits as `Exp`, sooner, for |x| up to 86 as a float and 707 as a double.
template <typename V>
VARIATE_INLINE V ModerateExp(V x) {
  using T = Element<V>;
  const ExpParts parts(x);
  return BitCast<T>(BitCast<UintOf<T>>(parts.near_one) +
                    (BitCast<UintOf<T>>(parts.shifted) << Format<T>::kFractionBits));
}

// exp(x), of any float or double. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V Exp(V x) {
  using T = Element<V>;
  using F = Format<T>;
  const ExpParts parts(x);
  // Two factors, each a normal number, reach from below the subnormals to past the largest value.
  const auto biased = BitCast<UintOf<T>>(parts.shifted) + UintOf<T>{2 * F::kBias};
  const auto half = biased >> 1;
  const V result = Mul(Mul(parts.near_one, BitCast<T>(half << F::kFractionBits)),
                       BitCast<T>((biased - half) << F::kFractionBits));
  const V beyond =
      Select(x > V(T{0}), V(F::kInfinity), Select(x == x, V(T{0}), V(BitCast<T>(F::kNanBits))));
  return Select(Abs(x) < V(T{F::kBias}), result, beyond);
}

}  // namespace variate

#endif  // VARIATE_MATH_EXP_H_
