// A draw by inversion, for `Draws` and programs.
#ifndef VARIATE_DISTRIBUTIONS_INVERTED_H_
#define VARIATE_DISTRIBUTIONS_INVERTED_H_

#include "variate/distributions/sampler.h"

namespace variate {

namespace samplers {

// Gives a sampler of one word the more significant of two.
template <typename Sampler>
struct OnSecondWord {
  using Value = typename Sampler::Value;
  static constexpr int kWords = 2;
  static constexpr Table kTable = Sampler::kTable;

  template <typename Tables, typename Words>
  VARIATE_INLINE auto Try(const Tables& tables, Words& words) const {
    words.Next();
    return sampler.Try(tables, words);
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE Value Sample(const Tables& tables, Words& words) const {
    words.Next();
    return sampler.Sample(tables, words);
  }

  Sampler sampler;
};

template <typename Use>
struct UseOnTwoWords {
  VARIATE_CALLS_BACK
  template <typename Sampler>
  VARIATE_INLINE auto operator()(const Sampler& sampler) const {
    if constexpr (Sampler::kWords == 1) {
      return use(OnSecondWord<Sampler>{sampler});
    } else {
      return use(sampler);
    }
  }

  Use use;
};

struct UseNot {
  template <typename Sampler>
  VARIATE_INLINE void operator()(const Sampler&) const {}
};

}  // namespace samplers

template <typename Distribution>
concept Invertible = requires(const Distribution& distribution) {
  distribution.WithInverseSampler(samplers::UseNot());
};

// Whether the parameters of an inversion may change with every call.
template <typename Distribution>
concept InvertsDirectly = !requires { Distribution::kInvertsByTable; } && Invertible<Distribution>;

// Every inverted draw takes two words, so that draw k of a run has the same uniform number whatever
// the distributions are.
inline constexpr int kInvertedWords = 2;

template <InvertsDirectly Distribution>
struct Inverted {
  using Value = typename Distribution::Value;
  static constexpr int kDrawWords = kInvertedWords;

  VARIATE_INLINE Refusal Check() const {
    const Refusal refusal = distribution.Check();
    if constexpr (requires { distribution.CheckInversion(); }) {
      if (!refusal) return distribution.CheckInversion();
    }
    return refusal;
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return distribution.WithInverseSampler(samplers::UseOnTwoWords<Use>{use});
  }

  Distribution distribution;
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_INVERTED_H_
