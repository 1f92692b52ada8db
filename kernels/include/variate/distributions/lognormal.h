// The exponential of a Gaussian number.
#ifndef VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
#define VARIATE_DISTRIBUTIONS_LOGNORMAL_H_

#include "variate/distributions/normal.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// The mean is held as whole doublings and a small rest, so that its size costs no digits.
template <typename T>
struct ExpOfAffine {
  static constexpr int kCost = 2;

  template <typename V>
  VARIATE_INLINE V operator()(V z) const {
    return ScaledExp(Fma(z, V(sigma), V(rest)), doublings);
  }

  T doublings;
  T rest;
  T sigma;
};

template <typename T>
using Lognormal = MappedNormal<T, ExpOfAffine<T>>;

}  // namespace samplers

template <typename T>
struct Lognormal {
  double mean = 0;
  double sigma = 1;

  Refusal Check() const {
    const double median = Exp(mean);
    if (!(median >= Format<T>::kMinNormal && median <= Format<T>::kMax)) {
      return {"mean", sizeof(T) == 4 ? "be between -87.3 and 88.7" : "be between -708.3 and 709.7"};
    }
    return CheckScale<T>("sigma", sigma, Exp(Fma(sigma, kNormalReach, mean)));
  }

  template <typename Use>
  auto WithSampler(Use use) const {
    const double doublings = Floor(mean / kLn2High<double> + 0.5);
    const double rest = Fma(doublings, -kLn2Low<double>, Fma(doublings, -kLn2High<double>, mean));
    return use(samplers::Lognormal<T>{
        {static_cast<T>(doublings), static_cast<T>(rest), static_cast<T>(sigma)}});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
