// Weibull numbers: roots of exponential ones.
#ifndef VARIATE_DISTRIBUTIONS_WEIBULL_H_
#define VARIATE_DISTRIBUTIONS_WEIBULL_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/root_inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/tabled_inversion.h"
#include "variate/distributions/uniform.h"
#include "variate/math/log.h"
#include "variate/math/root.h"

namespace variate {

namespace samplers {

template <typename T>
struct WeibullQuantile {
  static constexpr int kTailBits = kHeavyTailBits;
  static constexpr int kCost = 4;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    return Root<V>(LogReduction<V>::OfNormal(StandardExponentialAt(folded)), order).Value();
  }

  RootOrder<T> order;
};

struct Rooted {
  static constexpr int kCost = 5;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    return Root<V, kOnFloor>(LogReduction<V>::OfNormal(x), order).Value();
  }

  RootOrder<double> order;
};

}  // namespace samplers

template <typename T>
struct Weibull {
  using Value = T;
  using Forms = RootInversion<T, samplers::WeibullQuantile>;
  using Samplers = samplers::List<
      typename Forms::Plain, typename Forms::Steep, samplers::Uniform<T>,
      samplers::Tabled<typename Forms::Plain, samplers::ExponentialShape, samplers::Rooted>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double a;

  VARIATE_INLINE Refusal Check() const {
    if (a == 0 || !CheckShape("a", a)) return {};
    return {"a", "be 0, or between 1e-300 and 1e300"};
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    if (a < 0.5) return WithDirectSampler(use);
    return samplers::WithTable(Forms::PlainOf(a), samplers::ExponentialShape(),
                               samplers::Rooted{RootOrder<double>::Of(a)}, use);
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    // As in NumPy.
    if (a == 0) return use(samplers::Uniform<T>{0, 0, 0});
    return Forms::WithSampler(a, use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_WEIBULL_H_
