// F-distributed numbers: the ratio of two gamma numbers of mean 1.
#ifndef VARIATE_DISTRIBUTIONS_F_H_
#define VARIATE_DISTRIBUTIONS_F_H_

#include "variate/distributions/gamma_ratio.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct F {
  using Value = T;
  using Samplers = typename GammaRatio<T>::Samplers;
  static constexpr int kDrawWords = 4;

  double dfnum;
  double dfden;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckShape("dfnum", dfnum)) return refusal;
    return CheckShape("dfden", dfden);
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return Ratio().WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Ratio().WithDirectSampler(use);
  }

 private:
  VARIATE_INLINE GammaRatio<T> Ratio() const {
    return {{Mul(dfnum, 0.5), 2 / dfnum}, {Mul(dfden, 0.5), 2 / dfden}, 0};
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_F_H_
