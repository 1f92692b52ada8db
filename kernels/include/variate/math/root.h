// Roots of any order, sooner than by `Pow`, for the quantiles that are powers.
#ifndef VARIATE_MATH_ROOT_H_
#define VARIATE_MATH_ROOT_H_

#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/log.h"

namespace variate {

// 1 / order, in the forms that `Root` needs.
template <typename T>
struct RootOrder {
  // |order| is at least 1/2 for a float, and 1e-300 for a double.
  VARIATE_INLINE static RootOrder Of(double order) {
    const double inverse = 1 / order;
    const T high = static_cast<T>(inverse);
    return {high, static_cast<T>(Mul(Fma(-double{high}, order, 1.0), inverse)),
            static_cast<T>(Mul(inverse, kLog2EHigh<double>))};
  }

  T high;
  T low;
  T doublings_per_nat;
};

// x^(1 / order) = (1 + excess) * 2^whole. Error: under 1 + 1 / |order| ulp, whatever the size of x.
// A moderate one must give a normal number. The others may underflow and overflow.
template <typename V, bool kModerate = sizeof(Element<V>) == 4>
struct Root {
  using T = Element<V>;

  template <typename P>
  VARIATE_INLINE Root(LogReduction<V> x, RootOrder<P> order) {
    const V small =
        Fma(LogNearOne(x.rest), V(order.doublings_per_nat), Mul(x.exponent, V(order.low)));
    const V total = Fma(x.exponent, V(order.high), small);
    constexpr T kReach = 4000;
    whole = NearestWhole(kModerate ? total : WithinReach(total, kReach), T{1});
    V rest = Fma(x.exponent, V(order.high), -whole) + small;
    if constexpr (!kModerate) rest = Select(Abs(total) < V(kReach), rest, V(T{0}));
    excess = Mul(Exp2Polynomial(rest), rest);
  }

  VARIATE_INLINE V Value() const { return Doubled(excess + T{1}, whole); }

  // (root - 1) / 2^whole, for a root of at least 1.
  VARIATE_INLINE V ScaledLessOne() const {
    return excess + (T{1} - PowerOfTwo(kModerate ? -whole : Max(-whole, V(T{-100}))));
  }

  // x * 2^doublings.
  VARIATE_INLINE static V Doubled(V x, V doublings) {
    if constexpr (kModerate) return Mul(x, PowerOfTwo(doublings));
    return TimesPowerOfTwo(x, WithinReach(doublings, T{2000}));
  }

  V whole;
  V excess;
};

}  // namespace variate

#endif  // VARIATE_MATH_ROOT_H_
