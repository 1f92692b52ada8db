// The relatives of the exponential function, with the same bits on every device.
#ifndef VARIATE_MATH_EXPONENTIALS_H_
#define VARIATE_MATH_EXPONENTIALS_H_

#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"
#include "variate/math/log.h"
#include "variate/math/polynomials.h"

namespace variate {

// An argument as whole * log(2) + high + low, where `high` is exact and the sum of the last two,
// `rest`, is at most log(2) / 2 in size.
template <typename V>
struct ExpReduction {
  using T = Element<V>;

  VARIATE_INLINE explicit ExpReduction(V x)
      : whole(NearestWhole(x, kLog2EHigh<T>)),
        high(Fma(whole, V(-kLn2High<T>), x)),
        low(Mul(whole, V(-kLn2Low<T>))),
        rest(high + low) {}

  // |x.low| is below 0.0003.
  VARIATE_INLINE explicit ExpReduction(Twofold<V> x)
      : whole(NearestWhole(x.high, kLog2EHigh<T>)),
        high(Fma(whole, V(-kLn2High<T>), x.high)),
        low(Fma(whole, V(-kLn2Low<T>), x.low)),
        rest(high + low) {}

  // exp(rest) - 1 - high.
  VARIATE_INLINE V Tail() const { return Fma(Mul(ExpPolynomial(rest), rest), rest, low); }

  // exp(rest) - subtrahend.
  VARIATE_INLINE V Less(V subtrahend) const { return ((T{1} - subtrahend) + high) + Tail(); }

  // exp(rest), with one rounding of full size.
  VARIATE_INLINE V NearOne() const {
    const Twofold<V> head = TwofoldSum(V(T{1}), high);
    return head.high + (head.low + Tail());
  }

  V whole;
  V high;
  V low;
  V rest;
};

// The same bits as `Expm1`, sooner, for x above 0 and up to 60.
template <typename V>
VARIATE_INLINE V ModerateExpm1(V x) {
  const ExpReduction<V> reduced(x);
  return Mul(reduced.Less(PowerOfTwo(-reduced.whole)), PowerOfTwo(reduced.whole));
}

// exp(x) - 1, of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE V Expm1(V x) {
  using T = Element<V>;
  // The result is -1 below the first and infinite above the second.
  constexpr T kLowest = -40;
  constexpr T kHighest = sizeof(T) == 4 ? 89 : 710;
  const ExpReduction<V> reduced(Min(V(kHighest), Max(V(kLowest), x)));
  // 2^whole is taken out of both terms, and is put back in two factors since it may overflow.
  const V one = PowerOfTwo(Max(-reduced.whole, V(T{-100})));
  const V scaled = reduced.Less(one);
  return Select(x == V(T{0}), x, Mul(scaled + scaled, PowerOfTwo(reduced.whole - T{1})));
}

// 2^x, of any float or double. Exact for whole numbers. Error: under 1 ulp.
template <typename V>
VARIATE_INLINE V Exp2(V x) {
  using T = Element<V>;
  const V bounded = WithinReach(x, T{Format<T>::kBias + 64});
  const V whole = (bounded + kRoundingShift<T>)-kRoundingShift<T>;
  const V rest = bounded - whole;
  return TimesPowerOfTwo(Fma(Exp2Polynomial(rest), rest, V(T{1})), whole);
}

}  // namespace variate

#endif  // VARIATE_MATH_EXPONENTIALS_H_
