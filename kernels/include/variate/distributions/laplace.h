// Double-exponential numbers.
#ifndef VARIATE_DISTRIBUTIONS_LAPLACE_H_
#define VARIATE_DISTRIBUTIONS_LAPLACE_H_

#include "variate/distributions/location_scale.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {

namespace samplers {

struct LaplaceShape {
  static constexpr int kCost = 2;

  template <typename V>
  VARIATE_INLINE static V At(V folded) {
    return TimesSignOf(LogReduction<V>::OfNormal(Abs(folded + folded)).Natural(), folded);
  }

  VARIATE_INLINE static double Density(double x) { return Exp(-Abs(x)); }
  VARIATE_INLINE static Outline Describe() { return {-kEndless, 0, kEndless, 2}; }
};

}  // namespace samplers

template <typename T>
using Laplace = LocationScale<T, samplers::LaplaceShape>;

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LAPLACE_H_
