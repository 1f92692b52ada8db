// Numbers in [0, 1] with density a x^(a - 1), by inversion: u^(1 / a).
#ifndef VARIATE_DISTRIBUTIONS_POWER_H_
#define VARIATE_DISTRIBUTIONS_POWER_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/root_inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/math/log.h"
#include "variate/math/root.h"

namespace variate {

namespace samplers {

template <typename T>
struct PowerQuantile {
  static constexpr int kTailBits = kHeavyTailBits;
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    return Root<V>(LogReduction<V>::OfNormal(Below(folded), Above(folded)), order).Value();
  }

  RootOrder<T> order;
};

}  // namespace samplers

template <typename T>
struct Power {
  using Value = T;
  using Forms = RootInversion<T, samplers::PowerQuantile>;
  using Samplers = samplers::List<typename Forms::Plain, typename Forms::Steep>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double a;

  VARIATE_INLINE Refusal Check() const { return CheckShape("a", a); }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return Forms::WithSampler(a, use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_POWER_H_
