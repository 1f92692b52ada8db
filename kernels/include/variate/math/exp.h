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

// exp(x) * 2^doublings, with no overflow or underflow on the way. `doublings` is a whole number
// within the type's exponents, and |x| is at most six times the bias. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V ScaledExp(V x, Element<V> doublings) {
  using T = Element<V>;
  using F = Format<T>;
  const V whole =
      Fma(x, V(static_cast<T>(0x1.71547652b82fep0)), V(kRoundingShift<T>)) - V(kRoundingShift<T>);
  const V rest = Fma(whole, V(-kLn2Low<T>), Fma(whole, V(-kLn2High<T>), x));
  const V near_one = Fma(Mul(ExpPolynomial(rest), rest), rest, rest) + T{1};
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
