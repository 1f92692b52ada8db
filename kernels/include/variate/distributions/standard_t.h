// Student's t, with no rejection: the radius of Bailey, "Polar generation of random variates with
// the t-distribution" (1994), sqrt(df (u^(-2 / df) - 1)), times the sine of a uniform angle.
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_T_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_T_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/math/log.h"
#include "variate/math/quantile_polynomials.h"
#include "variate/math/root.h"

namespace variate {

namespace samplers {

template <typename T>
struct StudentT {
  using Source = Folded<T, kHeavyTailBits + (sizeof(T) == 4 ? 0 : 2)>;
  using Value = T;
  static constexpr int kWords = 2 * Source::kWords;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = 5 * Source::kWords;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto radial = Source::Try(words);
    const auto angular = Source::Try(words);
    return {At(radial.value, angular.value), Both(radial.accepted, angular.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    const auto radial = Source::Sample(words);
    const auto angular = Source::Sample(words);
    if (kSame<T, float> && radial.accepted && angular.accepted) {
      return At(static_cast<T>(radial.value), static_cast<T>(angular.value));
    }
    return static_cast<T>(At(radial.value, angular.value));
  }

  VARIATE_INLINE static StudentT Of(double df) {
    // More degrees of freedom change no digit.
    const double bounded = Min(df, 1e30);
    return {RootOrder<T>::Of(Mul(bounded, -0.5)), static_cast<T>(bounded)};
  }

  RootOrder<T> order;
  T df;

 private:
  template <typename V>
  VARIATE_INLINE V At(V radial, V angular) const {
    using E = Element<V>;
    const Root<V> root(LogReduction<V>::OfNormal(Below(radial), Above(radial)), order);
    // The doublings go in last, since the radius may overflow where the value does not.
    const V half = Floor(Mul(root.whole, V(E{0.5})));
    const V square = Mul(root.ScaledLessOne(), V(df));
    const V radius = Sqrt(Fma(Fma(half, V(E{-2}), root.whole), square, square));
    const V sine = Mul(HalfTurnSinePolynomial(Mul(angular, angular)), angular);
    return root.Doubled(Mul(radius, sine), half);
  }
};

}  // namespace samplers

template <typename T>
struct StandardT {
  using Value = T;
  using Wide = samplers::StudentT<double>;
  using Samplers = samplers::List<samplers::StudentT<T>, samplers::InDoubles<T, Wide>>;
  static constexpr int kDrawWords = samplers::StudentT<T>::kWords;

  double df;

  VARIATE_INLINE Refusal Check() const { return CheckShape("df", df); }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    if constexpr (sizeof(T) == 4) {
      if (df < 1) return use(samplers::Narrowed<Wide>{Wide::Of(df)});
    }
    return use(samplers::StudentT<T>::Of(df));
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_T_H_
