// Floats that are computed as doubles, for parameters that would magnify a float's rounding.
#ifndef VARIATE_DISTRIBUTIONS_NARROWED_H_
#define VARIATE_DISTRIBUTIONS_NARROWED_H_

#include "variate/distributions/sampler.h"

namespace variate {

namespace samplers {

template <typename Wide>
struct Narrowed : Wide {
  using Value = float;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<float, Words>> Try(const Tables& tables, Words& words) const {
    const auto attempt = Wide::Try(tables, words);
    return {Convert<float>(attempt.value), attempt.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE float Sample(const Tables& tables, Words& words) const {
    return static_cast<float>(Wide::Sample(tables, words));
  }
};

// A sampler of doubles, as one of T. Both forms are initialised by `{wide}`.
template <typename T, typename Wide>
using InDoubles = Either<sizeof(T) == 4, Narrowed<Wide>, Wide>;

#ifndef __CUDACC_RTC__
// Hands `use` a sampler of doubles as one of T.
template <typename T>
auto AsOneOf(auto use) {
  return [use]<typename Wide>(const Wide& wide) { return use(InDoubles<T, Wide>{wide}); };
}
#endif

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NARROWED_H_
