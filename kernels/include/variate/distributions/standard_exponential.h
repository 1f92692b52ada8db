// Exponential numbers of mean 1.
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_EXPONENTIAL_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_EXPONENTIAL_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct StandardExponential {
  using Value = T;
  using Samplers = typename Exponential<T>::Samplers;
  static constexpr int kDrawWords = Exponential<T>::kDrawWords;

  VARIATE_INLINE Refusal Check() const { return {}; }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return Exponential<T>{}.WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Exponential<T>{}.WithDirectSampler(use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return Exponential<T>{}.WithInverseSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_EXPONENTIAL_H_
