// Single trials, exact at every probability.
#ifndef VARIATE_DISTRIBUTIONS_BERNOULLI_H_
#define VARIATE_DISTRIBUTIONS_BERNOULLI_H_

#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// The highest words give 1. The one that the probability covers only in part reads on.
template <typename T>
struct Bernoulli {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = sizeof(T) / 4;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using W = typename Words::Word;
    const W word = words.Next();
    return {BitCast<T>(Convert<UintOf<T>>(Select(word > W(split), W(1), W(0)))),
            Holds(word != W(split))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const auto attempt = Try(tables, words);
    return attempt.accepted ? attempt.value : AddFraction(0, words) <= part;
  }

  uint32_t split;
  double part;
};

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Bernoulli {
  using Value = T;
  using Samplers = samplers::List<samplers::Bernoulli<T>>;
  static constexpr int kDrawWords = 1;

  double p;

  VARIATE_INLINE Refusal Check() const {
    return p >= 0 && p <= 1 ? Refusal{} : Refusal{"p", "be between 0 and 1"};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    const double due = Mul(p, 0x1p32);
    const auto whole = static_cast<uint32_t>(Min(due, 0x1p32 - 1));
    return use(samplers::Bernoulli<T>{~whole, due - whole});
  }

  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_BERNOULLI_H_
