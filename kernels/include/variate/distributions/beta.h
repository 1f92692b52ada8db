// Beta numbers: one gamma number over its sum with another.
#ifndef VARIATE_DISTRIBUTIONS_BETA_H_
#define VARIATE_DISTRIBUTIONS_BETA_H_

#include "variate/distributions/gamma_ratio.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct Beta {
  using Value = T;
  using Samplers = typename GammaRatio<T>::Samplers;
  static constexpr int kDrawWords = 4;

  double a;
  double b;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckShape("a", a)) return refusal;
    return CheckShape("b", b);
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return GammaRatio<T>{{a}, {b}, 1}.WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return GammaRatio<T>{{a}, {b}, 1}.WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_BETA_H_
