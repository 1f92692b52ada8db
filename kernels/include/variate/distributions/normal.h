// Gaussian numbers.
#ifndef VARIATE_DISTRIBUTIONS_NORMAL_H_
#define VARIATE_DISTRIBUTIONS_NORMAL_H_

#include "variate/distributions/gaussian.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

template <typename T, typename Standard = StandardNormal<T>>
struct Normal {
  using Value = T;
  static constexpr int kWords = Standard::kWords;
  static constexpr Table kTable = Standard::kTable;
  static constexpr int kCost = Standard::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto z = Standard::Try(tables, words);
    return {Fma(z.value, V(scale), V(loc)), z.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Fma(Standard::Sample(tables, words), scale, loc);
  }

  T loc;
  T scale;
};

}  // namespace samplers

template <typename T>
struct Normal {
  using Value = T;
  using Inverse = samplers::Normal<T, samplers::InverseNormal<T>>;
  using Samplers = samplers::List<samplers::Normal<T>, Inverse>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double loc = 0;
  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckLocationAndScale<T>(loc, scale, kNormalReach);
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(samplers::Normal<T>{static_cast<T>(loc), static_cast<T>(scale)});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return use(Inverse{static_cast<T>(loc), static_cast<T>(scale)});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NORMAL_H_
