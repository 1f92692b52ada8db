// Gaussian numbers of mean 0 and scale 1.
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_

#include "variate/distributions/normal.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct StandardNormal {
  using Value = T;
  using Samplers = typename Normal<T>::Samplers;
  static constexpr int kDrawWords = Normal<T>::kDrawWords;

  VARIATE_INLINE Refusal Check() const { return {}; }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return Normal<T>{}.WithSampler(use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return Normal<T>{}.WithInverseSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_
