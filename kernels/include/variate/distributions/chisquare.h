// Sums of squared Gaussian numbers: twice a gamma number.
#ifndef VARIATE_DISTRIBUTIONS_CHISQUARE_H_
#define VARIATE_DISTRIBUTIONS_CHISQUARE_H_

#include "variate/distributions/gamma.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct Chisquare {
  using Value = T;
  using Samplers = typename Gamma<T>::Samplers;
  static constexpr int kDrawWords = Gamma<T>::kDrawWords;

  double df;

  VARIATE_INLINE Refusal Check() const {
    if (df > 0 && !Gamma<T>{Mul(df, 0.5), 2}.Check()) return {};
    return {"df", "be above 0 and within the dtype's range"};
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return Gamma<T>{Mul(df, 0.5), 2}.WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Gamma<T>{Mul(df, 0.5), 2}.WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_CHISQUARE_H_
