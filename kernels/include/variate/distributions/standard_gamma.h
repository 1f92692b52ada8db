// Gamma numbers of scale 1.
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_GAMMA_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_GAMMA_H_

#include "variate/distributions/gamma.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct StandardGamma {
  using Value = T;
  using Samplers = typename Gamma<T>::Samplers;
  static constexpr int kDrawWords = Gamma<T>::kDrawWords;

  double shape;

  VARIATE_INLINE Refusal Check() const { return Gamma<T>{shape}.Check(); }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return Gamma<T>{shape}.WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Gamma<T>{shape}.WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_GAMMA_H_
