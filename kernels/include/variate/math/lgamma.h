// The logarithm of the gamma function, with the same bits on every device.
#ifndef VARIATE_MATH_LGAMMA_H_
#define VARIATE_MATH_LGAMMA_H_

#include "variate/math/constants.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"
#include "variate/math/log.h"
#include "variate/math/sincos.h"

namespace variate {

// log(gamma(a)) for a = |x|, except for -1/2 < x < 0, where it is log(a gamma(a)), so that the
// reflection has no two large logarithms to cancel.
template <typename V>
VARIATE_INLINE V LgammaOfSize(V x) {
  using T = Element<V>;
  constexpr T kLog4LessOne = static_cast<T>(0x1.8b90bfbe8e7bdp-2);
  constexpr T kHalfLog2PiLessHalf = static_cast<T>(0x1.acfe390c97d69p-2);
  const V a = Abs(x);
  const V pole = Select(x < V(T{0}), V(T{1}), a);
  // Below 7/2, gamma(a) is gamma(2 + t) times or over at most two factors, with |t| <= 1/2.
  const auto small = a < V(T{3.5});
  const auto first = a < V(T{0.5});
  const auto below = a < V(T{1.5});
  const auto above = a >= V(T{2.5});
  const V t = a - Select(below, Select(first, V(T{0}), V(T{1})), Select(above, V(T{3}), V(T{2})));
  const V factors =
      Select(below, Select(first, Fma(a, pole, pole), a), Select(above, a - T{1}, V(T{1})));
  // One logarithm serves both ranges. Taking that of a / 4 keeps log(a) - 1 from cancelling.
  const V log = Log(Select(small, factors, Mul(a, V(T{0.25}))));
  const V near = Fma(LgammaPolynomial(t), t, Select(below, T{0} - log, log));
  const V inverse = V(T{1}) / a;
  const V remainder =
      Fma(StirlingPolynomial(Mul(inverse, inverse)), inverse, V(kHalfLog2PiLessHalf));
  return Select(small, near, Fma(a - T{0.5}, log + kLog4LessOne, remainder));
}

// log|gamma(x)|, of any float or double: infinite at the poles, and zero at 1 and 2.
//
// Error: under 4 ulp of the result or of 1/2, whichever is larger in size. For x < 0 two logarithms
// cancel near the zeros beside each pole, and the error is under 4 ulp of the largest of the
// result, Lgamma(1 - x) and 1.
template <typename V>
VARIATE_INLINE V Lgamma(V x) {
  using T = Element<V>;
  const V a = Abs(x);
  const auto negative = x < V(T{0});
  const V of_size = LgammaOfSize(x);
  if constexpr (Real<V>) {
    if (!negative) return of_size;
  }
  // |gamma(-a)| gamma(a) a = pi / |sin(pi a)|. Below 1/2, `of_size` has the factor a already.
  const V sine = Mul(Abs(SinCosPi(a).sin), V(kInversePi<T>));
  const V reflected = -Log(Mul(sine, Select(a < V(T{0.5}), V(T{1}), a))) - of_size;
  return Select(negative, Select(sine > V(T{0}), reflected, V(Format<T>::kInfinity)), of_size);
}

}  // namespace variate

#endif  // VARIATE_MATH_LGAMMA_H_
