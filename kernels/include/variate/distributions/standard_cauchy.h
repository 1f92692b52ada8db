// Cauchy numbers, by inversion: -cot(pi u).
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/math/quantile_polynomials.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

template <typename T>
struct StandardCauchyQuantile {
  static constexpr int kTailBits = kHeavyTailBits + 1;
  static constexpr int kCost = 3;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    using E = Element<V>;
    const V square = Mul(folded, folded);
    return Mul(Mul(Fma(folded, folded, V(E{-0.25})), CotangentPolynomial(square)),
               Reciprocal(Fma(-square, folded, folded)));
  }
};

}  // namespace samplers

template <typename T>
struct StandardCauchy {
  using Value = T;
  using Sampler = samplers::Inversion<T, samplers::StandardCauchyQuantile>;
  using Samplers = samplers::List<Sampler>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  VARIATE_INLINE Refusal Check() const { return {}; }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(Sampler{});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_
