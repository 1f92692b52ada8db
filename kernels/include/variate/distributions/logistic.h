// Logistic numbers, by inversion: loc + scale log(u / (1 - u)).
#ifndef VARIATE_DISTRIBUTIONS_LOGISTIC_H_
#define VARIATE_DISTRIBUTIONS_LOGISTIC_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exact.h"
#include "variate/math/log.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

template <typename T>
struct LogisticQuantile {
  static constexpr int kTailBits = kLightTailBits;
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    const V tail = Abs(folded);
    // The ratio of u and 1 - u, of which the smaller is on top.
    const V log = LogReduction<V>::OfNormal(Mul(tail, Reciprocal(Element<V>{1} - tail))).Natural();
    return Fma(TimesSignOf(log, folded), V(scale), V(loc));
  }

  T loc;
  T scale;
};

}  // namespace samplers

template <typename T>
struct Logistic {
  using Value = T;
  using Sampler = samplers::Inversion<T, samplers::LogisticQuantile>;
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

#endif  // VARIATE_DISTRIBUTIONS_LOGISTIC_H_
