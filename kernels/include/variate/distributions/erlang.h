// Sums of exponential waiting times: gamma numbers of a whole shape.
#ifndef VARIATE_DISTRIBUTIONS_ERLANG_H_
#define VARIATE_DISTRIBUTIONS_ERLANG_H_

#include "variate/distributions/gamma.h"
#include "variate/distributions/sampler.h"

namespace variate {

template <typename T>
struct Erlang {
  using Value = T;
  using Samplers = typename Gamma<T>::Samplers;
  static constexpr int kDrawWords = Gamma<T>::kDrawWords;

  double shape;
  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    if (!(shape >= 1 && shape == Floor(shape))) return {"shape", "be a whole number, at least 1"};
    return Gamma<T>{shape, scale}.Check();
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const { return Gamma<T>{shape, scale}.WithSampler(use); }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return Gamma<T>{shape, scale}.WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_ERLANG_H_
