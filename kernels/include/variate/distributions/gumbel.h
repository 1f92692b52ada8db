// Gumbel numbers, whose standard quantile is -log(-log(u)).
#ifndef VARIATE_DISTRIBUTIONS_GUMBEL_H_
#define VARIATE_DISTRIBUTIONS_GUMBEL_H_

#include "variate/distributions/location_scale.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {

namespace samplers {

struct GumbelShape {
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE static V At(V folded) {
    return -LogReduction<V>::OfNormal(StandardExponentialAt(-folded)).Natural();
  }

  VARIATE_INLINE static double Density(double x) { return Exp(-x - Exp(-x)); }
  VARIATE_INLINE static Outline Describe() { return {-kEndless, 0, kEndless, 3}; }
};

}  // namespace samplers

template <typename T>
using Gumbel = LocationScale<T, samplers::GumbelShape>;

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_GUMBEL_H_
