// Uniform numbers in [0, 1).
#ifndef VARIATE_DISTRIBUTIONS_RANDOM_H_
#define VARIATE_DISTRIBUTIONS_RANDOM_H_

#include "variate/distributions/sampler.h"
#include "variate/distributions/uniform.h"

namespace variate {

template <typename T>
struct Random {
  using Value = T;
  using Samplers = typename Uniform<T>::Samplers;
  static constexpr int kDrawWords = Uniform<T>::kDrawWords;

  VARIATE_INLINE Refusal Check() const { return {}; }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return Uniform<T>{}.WithSampler(use);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return Uniform<T>{}.WithInverseSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_RANDOM_H_
