// Logistic numbers, whose standard quantile is log(u / (1 - u)).
#ifndef VARIATE_DISTRIBUTIONS_LOGISTIC_H_
#define VARIATE_DISTRIBUTIONS_LOGISTIC_H_

#include "variate/distributions/location_scale.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

struct LogisticShape {
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE static V At(V folded) {
    const V tail = Abs(folded);
    // The ratio of u and 1 - u, of which the smaller is on top.
    const V odds = Mul(tail, Reciprocal(Element<V>{1} - tail));
    return TimesSignOf(LogReduction<V>::OfNormal(odds).Natural(), folded);
  }

  VARIATE_INLINE static double Density(double x) {
    const double odds = Exp(-Abs(x));
    return odds / Mul(1 + odds, 1 + odds);
  }
  VARIATE_INLINE static Outline Describe() { return {-kEndless, 0, kEndless, 4}; }
};

}  // namespace samplers

template <typename T>
using Logistic = LocationScale<T, samplers::LogisticShape>;

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOGISTIC_H_
