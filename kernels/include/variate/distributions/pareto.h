// Pareto II (Lomax) numbers, whose quantile is (1 - u)^(-1 / a) - 1.
#ifndef VARIATE_DISTRIBUTIONS_PARETO_H_
#define VARIATE_DISTRIBUTIONS_PARETO_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/root_inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/tabled_inversion.h"
#include "variate/math/exponentials.h"
#include "variate/math/log.h"
#include "variate/math/root.h"

namespace variate {

namespace samplers {

template <typename T>
struct ParetoQuantile {
  static constexpr int kTailBits = kHeavyTailBits;
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    const Root<V> root(LogReduction<V>::OfNormal(Above(folded), Below(folded)), order);
    return root.Doubled(root.ScaledLessOne(), root.whole);
  }

  // Of -a.
  RootOrder<T> order;
};

// From an exponential number.
struct Compounded {
  static constexpr int kCost = 3;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    return kOnFloor ? ModerateExpm1(Mul(x, V(rate))) : Expm1(Mul(x, V(rate)));
  }

  double rate;
};

}  // namespace samplers

template <typename T>
struct Pareto {
  using Value = T;
  using Forms = RootInversion<T, samplers::ParetoQuantile>;
  using Samplers = samplers::List<
      typename Forms::Plain, typename Forms::Steep,
      samplers::Tabled<typename Forms::Plain, samplers::ExponentialShape, samplers::Compounded>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double a;

  VARIATE_INLINE Refusal Check() const { return CheckShape("a", a); }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    // A small shape would magnify the rounding of the table's numbers.
    if (a < 0.5) return WithDirectSampler(use);
    return samplers::WithTable(Forms::PlainOf(-a), samplers::ExponentialShape(),
                               samplers::Compounded{1 / a}, use);
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Forms::WithSampler(-a, use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_PARETO_H_
