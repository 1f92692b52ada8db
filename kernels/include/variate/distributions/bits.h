// The engine's words, unchanged.
#ifndef VARIATE_DISTRIBUTIONS_BITS_H_
#define VARIATE_DISTRIBUTIONS_BITS_H_

#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

template <typename T>
struct Bits {
  using Value = T;
  static constexpr int kWords = sizeof(T) / 4;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    return {NextBits<T>(words)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Try(tables, words).value;
  }
};

}  // namespace samplers

// T is uint32_t or uint64_t.
template <typename T>
struct Bits {
  using Value = T;
  using Samplers = samplers::List<samplers::Bits<T>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  VARIATE_INLINE Refusal Check() const { return {}; }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(samplers::Bits<T>{});
  }

  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_BITS_H_
