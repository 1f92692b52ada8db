// The distributions that only move and stretch one shape with exponential tails.
#ifndef VARIATE_DISTRIBUTIONS_LOCATION_SCALE_H_
#define VARIATE_DISTRIBUTIONS_LOCATION_SCALE_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/tabled_inversion.h"

namespace variate {

namespace samplers {

// `Shape` has the standard quantile as `At`, and its `kCost`.
template <typename T, typename Shape>
struct StretchedQuantile {
  static constexpr int kTailBits = kLightTailBits;
  static constexpr int kCost = Shape::kCost;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    return Fma(Shape::At(folded), V(scale), V(loc));
  }

  T loc;
  T scale;
};

}  // namespace samplers

template <typename T, typename Shape>
struct LocationScale {
  using Value = T;
  using Direct = samplers::Inversion<T, samplers::StretchedQuantile<T, Shape>>;
  using Samplers = samplers::List<Direct, samplers::Tabled<Direct, Shape>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double loc = 0;
  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckLocationAndScale<T>(loc, scale, kExponentialReach);
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    return samplers::WithTable(Make(), Shape(), samplers::Affine{loc, scale}, use);
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(Make());
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return use(Make());
  }

 private:
  VARIATE_INLINE Direct Make() const { return {{static_cast<T>(loc), static_cast<T>(scale)}}; }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOCATION_SCALE_H_
