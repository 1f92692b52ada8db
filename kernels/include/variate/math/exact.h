// Steps that lose nothing to rounding: signs, powers of two, and sums and products in two parts.
#ifndef VARIATE_MATH_EXACT_H_
#define VARIATE_MATH_EXACT_H_

#include "variate/math/exp.h"
#include "variate/math/lanes.h"

namespace variate {

// x, negated if the sign bit of `other` is set.
template <typename V>
VARIATE_INLINE V TimesSignOf(V x, V other) {
  using T = Element<V>;
  return BitCast<T>(BitCast<UintOf<T>>(x) ^ (BitCast<UintOf<T>>(other) & Format<T>::kSignBit));
}

// The whole number nearest to x * factor, which is below 2^22 in size as a float and 2^51 as a
// double.
template <typename V>
VARIATE_INLINE V NearestWhole(V x, Element<V> factor) {
  return Fma(x, V(factor), V(kRoundingShift<Element<V>>)) - kRoundingShift<Element<V>>;
}

// 2^whole, which must be a normal number.
template <typename V>
VARIATE_INLINE V PowerOfTwo(V whole) {
  using T = Element<V>;
  using F = Format<T>;
  return BitCast<T>(BitCast<UintOf<T>>(whole + (kRoundingShift<T> + F::kBias)) << F::kFractionBits);
}

// x * 2^whole, for |whole| up to twice the bias less two. It is exact or rounded once, provided
// that x * 2^(whole / 2) is a normal number.
template <typename V>
VARIATE_INLINE V TimesPowerOfTwo(V x, V whole) {
  using T = Element<V>;
  using F = Format<T>;
  const auto biased = BitCast<UintOf<T>>(whole + (kRoundingShift<T> + 2 * F::kBias));
  const auto half = biased >> 1;
  return Mul(Mul(x, BitCast<T>(half << F::kFractionBits)),
             BitCast<T>((biased - half) << F::kFractionBits));
}

// x brought into [-reach, reach]. A NaN stays one.
template <typename V>
VARIATE_INLINE V WithinReach(V x, Element<V> reach) {
  return Min(V(reach), Max(V(-reach), x));
}

// The number high + low, where `low` is much the smaller.
template <typename V>
struct Twofold {
  V high;
  V low;
};

// a + b, for |a| >= |b| or a = 0 (Dekker, 1971).
template <typename V>
VARIATE_INLINE Twofold<V> TwofoldSum(V a, V b) {
  const V high = a + b;
  return {high, (a - high) + b};
}

// a * b, unless it underflows.
template <typename V>
VARIATE_INLINE Twofold<V> TwofoldProduct(V a, V b) {
  const V high = Mul(a, b);
  return {high, Fma(a, b, -high)};
}

// a * b + c to twice the precision, provided that the result differs from c by a number that the
// type holds, as it does for |a * b| <= |c| / 2.
template <typename V>
VARIATE_INLINE Twofold<V> TwofoldFma(V a, V b, V c) {
  const V high = Fma(a, b, c);
  return {high, Fma(a, b, c - high)};
}

}  // namespace variate

#endif  // VARIATE_MATH_EXACT_H_
