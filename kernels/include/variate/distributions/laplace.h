// Double-exponential numbers, by inversion.
#ifndef VARIATE_DISTRIBUTIONS_LAPLACE_H_
#define VARIATE_DISTRIBUTIONS_LAPLACE_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exact.h"
#include "variate/math/log.h"

namespace variate {

namespace samplers {

template <typename T>
struct LaplaceQuantile {
  static constexpr int kTailBits = kLightTailBits;
  static constexpr int kCost = 2;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    const V log = LogReduction<V>::OfNormal(Abs(folded + folded)).Natural();
    return Fma(TimesSignOf(log, folded), V(scale), V(loc));
  }

  T loc;
  T scale;
};

}  // namespace samplers

template <typename T>
struct Laplace {
  using Value = T;
  using Sampler = samplers::Inversion<T, samplers::LaplaceQuantile>;
  using Samplers = samplers::List<Sampler>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double loc = 0;
  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckLocationAndScale<T>(loc, scale, kExponentialReach);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(Sampler{{static_cast<T>(loc), static_cast<T>(scale)}});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LAPLACE_H_
