// Cauchy numbers, whose quantile is -cot(pi u).
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/tabled_inversion.h"
#include "variate/math/quantile_polynomials.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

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

struct CauchyShape {
  VARIATE_INLINE static double Density(double x) { return 1 / Fma(x, x, 1.0); }
  VARIATE_INLINE static Outline Describe() { return {-kEndless, 0, kEndless, 3}; }
};

}  // namespace samplers

template <typename T>
struct StandardCauchy {
  using Value = T;
  using Direct = samplers::Inversion<T, samplers::StandardCauchyQuantile>;
  using Samplers = samplers::List<Direct, samplers::Tabled<Direct, samplers::CauchyShape>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  VARIATE_INLINE Refusal Check() const { return {}; }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    return samplers::WithTable(Direct(), samplers::CauchyShape(), samplers::Affine(), use);
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(Direct{});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_CAUCHY_H_
