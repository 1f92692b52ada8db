// Rayleigh numbers, by inversion: scale sqrt(-2 log(1 - u)).
#ifndef VARIATE_DISTRIBUTIONS_RAYLEIGH_H_
#define VARIATE_DISTRIBUTIONS_RAYLEIGH_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"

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

}  // namespace samplers

template <typename T>
struct Rayleigh {
  using Value = T;
  using Sampler = samplers::Inversion<T, samplers::RayleighQuantile>;
  using Samplers = samplers::List<Sampler>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckScale<T>("scale", scale, Mul(scale, kNormalReach + 1));
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(Sampler{{static_cast<T>(Abs(scale))}});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_RAYLEIGH_H_
