// Rayleigh numbers, whose quantile is scale sqrt(-2 log(1 - u)).
#ifndef VARIATE_DISTRIBUTIONS_RAYLEIGH_H_
#define VARIATE_DISTRIBUTIONS_RAYLEIGH_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/tabled_inversion.h"
#include "variate/math/exp.h"

namespace variate {

namespace samplers {

template <typename T>
struct RayleighQuantile {
  static constexpr int kTailBits = kLightTailBits;
  static constexpr int kCost = 2;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    const V exponential = StandardExponentialAt(folded);
    return Mul(Sqrt(exponential + exponential), V(scale));
  }

  T scale;
};

struct RayleighShape {
  VARIATE_INLINE static double Density(double x) { return Mul(x, Exp(Mul(Mul(x, -0.5), x))); }
  VARIATE_INLINE static Outline Describe() { return {0, 1, kEndless, 2}; }
};

}  // namespace samplers

template <typename T>
struct Rayleigh {
  using Value = T;
  using Direct = samplers::Inversion<T, samplers::RayleighQuantile<T>>;
  using Samplers = samplers::List<Direct, samplers::Tabled<Direct, samplers::RayleighShape>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckScale<T>("scale", scale, Mul(scale, kNormalReach + 1));
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    return WithDirectSampler([&](const Direct& direct) {
      return samplers::WithTable(direct, samplers::RayleighShape(), samplers::Affine{0, scale},
                                 use);
    });
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(Direct{{static_cast<T>(Abs(scale))}});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_RAYLEIGH_H_
