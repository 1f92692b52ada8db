// The exponential of a Gaussian number.
#ifndef VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
#define VARIATE_DISTRIBUTIONS_LOGNORMAL_H_

#include "variate/distributions/sampler.h"
#include "variate/distributions/standard_normal.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// The mean is held as whole doublings and a small rest, so that its size costs no digits.
template <typename T>
struct Lognormal {
  using Value = T;
  static constexpr int kWords = StandardNormal<T>::kWords;
  static constexpr Table kTable = StandardNormal<T>::kTable;
  static constexpr int kCost = kWords == 1 ? 2 : 4;

  // An accepted z is below 4.1, which keeps the exponent moderate for every allowed sigma.
  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto z = StandardNormal<T>::Try(tables, words);
    return {Mul(ModerateExp(Fma(z.value, V(sigma), V(rest))), V(two_to_doublings)), z.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return ScaledExp(Fma(StandardNormal<T>::Sample(tables, words), sigma, rest), doublings);
  }

  T doublings;
  T two_to_doublings;
  T rest;
  T sigma;
};

}  // namespace samplers

template <typename T>
struct Lognormal {
  using Value = T;
  using Samplers = samplers::List<samplers::Lognormal<T>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double mean = 0;
  double sigma = 1;

  VARIATE_INLINE Refusal Check() const {
    const double median = Exp(mean);
    if (!(median >= Format<T>::kMinNormal && median <= Format<T>::kMax)) {
      return {"mean", sizeof(T) == 4 ? "be between -87.3 and 88.7" : "be between -708.3 and 709.7"};
    }
    return CheckScale<T>("sigma", sigma, Exp(Fma(sigma, kNormalReach, mean)));
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    const double doublings = Min<double>(Floor(mean / kLn2High<double> + 0.5), Format<T>::kBias);
    const double rest = Fma(doublings, -kLn2Low<double>, Fma(doublings, -kLn2High<double>, mean));
    return use(samplers::Lognormal<T>{static_cast<T>(doublings),
                                      ScaledExp(T{0}, static_cast<T>(doublings)),
                                      static_cast<T>(rest), static_cast<T>(sigma)});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
