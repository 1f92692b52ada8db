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

// exp(x) = near_one * 2^whole, and `shifted` is whole + kRoundingShift.
template <typename V>
struct ExpParts {
  VARIATE_INLINE explicit ExpParts(V x) {
    using T = Element<V>;
    shifted = Fma(x, V(static_cast<T>(0x1.71547652b82fep0)), V(kRoundingShift<T>));
    whole = shifted - kRoundingShift<T>;
    const V rest = Fma(whole, V(-kLn2Low<T>), Fma(whole, V(-kLn2High<T>), x));
    near_one = Fma(Mul(ExpPolynomial(rest), rest), rest, rest) + T{1};
  }

  V shifted;
  V whole;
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

// exp(x) * 2^doublings, with no overflow or underflow on the way. `doublings` is a whole number
// within the type's exponents, and |x| is at most six times the bias. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V ScaledExp(V x, Element<V> doublings) {
  using T = Element<V>;
  using F = Format<T>;
  const auto [shifted, whole, near_one] = ExpParts(x);
  // Two factors, each a normal number, reach from below the subnormals to past the largest value.
  const V total = Min(Max(whole + doublings, V(T{2 - 2 * F::kBias})), V(T{2 * F::kBias}));
  const auto biased = BitCast<UintOf<T>>(total + (kRoundingShift<T> + 2 * F::kBias));
  const auto half = biased >> 1;
  return Mul(Mul(near_one, BitCast<T>(half << F::kFractionBits)),
             BitCast<T>((biased - half) << F::kFractionBits));
}

// exp(x), of any float or double. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V Exp(V x) {
  using T = Element<V>;
  constexpr T kReach = Format<T>::kBias;
  const V result = ScaledExp(Min(Max(x, V(-kReach)), V(kReach)), T{0});
  return Select(x == x, result, V(BitCast<T>(Format<T>::kNanBits)));
}

}  // namespace variate

#endif  // VARIATE_MATH_EXP_H_
