// Gaussian numbers.
#ifndef VARIATE_DISTRIBUTIONS_NORMAL_H_
#define VARIATE_DISTRIBUTIONS_NORMAL_H_

#include "variate/distributions/sampler.h"
#include "variate/distributions/standard_normal.h"

namespace variate {
namespace samplers {

// `Map` turns a standard normal number, or a vector of them, into the value.
template <typename T, typename Map>
struct MappedNormal {
  using Value = T;
  static constexpr int kWords = StandardNormal<T>::kWords;
  static constexpr Table kTable = StandardNormal<T>::kTable;
  static constexpr int kCost = kWords * kWords * Map::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto standard = StandardNormal<T>::Try(tables, words);
    return {map(standard.value), standard.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return map(StandardNormal<T>::Sample(tables, words));
  }

  Map map;
};

template <typename T>
struct Affine {
  static constexpr int kCost = 1;

  template <typename V>
  VARIATE_INLINE V operator()(V z) const {
    return Fma(z, V(scale), V(loc));
  }

  T loc;
  T scale;
};

template <typename T>
using Normal = MappedNormal<T, Affine<T>>;

}  // namespace samplers

template <typename T>
struct Normal {
  double loc = 0;
  double scale = 1;

  Refusal Check() const {
    if (const Refusal refusal = CheckLocation<T>("loc", loc)) return refusal;
    return CheckScale<T>("scale", scale, Fma(scale, kNormalReach, Abs(loc)));
  }

  template <typename Use>
  auto WithSampler(Use use) const {
    return use(samplers::Normal<T>{{static_cast<T>(loc), static_cast<T>(scale)}});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NORMAL_H_
