// Inverse Gaussian numbers: Michael, Schucany and Haas, "Generating random variates using
// transformations with multiple roots" (1976).
#ifndef VARIATE_DISTRIBUTIONS_WALD_H_
#define VARIATE_DISTRIBUTIONS_WALD_H_

#include "variate/distributions/gaussian.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/trial.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

// The two roots are the mean times and over a ratio r, and the larger has the probability
// 1 / (1 + r). Written so, neither has a cancellation.
template <typename T>
struct Wald {
  using Value = T;
  static constexpr int kWords = StandardNormal<T>::kWords + 1;
  static constexpr Table kTable = StandardNormal<T>::kTable;
  static constexpr int kCost = sizeof(T);

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto z = StandardNormal<T>::Try(tables, words);
    const V size = Abs(z.value);
    const V excess = Excess(size);
    const V leeway = Leeway(Reciprocal(excess + T{2}), words.Next());
    return {Select(leeway > V(T{0}), Larger(excess), Smaller(excess)),
            Both(z.accepted, Both(Holds(size >= V(kSmall)), Holds(Abs(leeway) > V(T{1}))))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    T size = Abs(StandardNormal<T>::Sample(tables, words));
    if (size < kSmall) {
      // The far values come from a z near 0, which is drawn again with all its digits. To that
      // precision, its distribution function is z - z^3 / 6.
      const double level = Mul(AddFraction(0, words), kSmall - kSmall * kSmall * kSmall / 6.0);
      size = static_cast<T>(Fma(Mul(level, level), level / 6, level));
    }
    const T excess = Excess(size);
    return Happens(Reciprocal(excess + 2), words.Next(), words) ? Larger(excess) : Smaller(excess);
  }

  T mean;
  // sqrt(mean / scale) / 2.
  T spread;

 private:
  static constexpr T kSmall = 0x1p-13;

  // r - 1.
  template <typename V>
  VARIATE_INLINE V Excess(V size) const {
    const V w = Mul(size, V(spread));
    return Mul(w + w, w + Sqrt(Fma(w, w, V(T{1}))));
  }

  // Near the mean, each is rounded once, so a narrow distribution reaches every value there.
  template <typename V>
  VARIATE_INLINE V Larger(V excess) const {
    return Fma(excess, V(mean), V(mean));
  }
  template <typename V>
  VARIATE_INLINE V Smaller(V excess) const {
    const V roughly = Mul(Reciprocal(excess + T{1}), V(mean));
    return Select(excess < V(T{0.5}), Fma(-excess, roughly, V(mean)), roughly);
  }
};

}  // namespace samplers

template <typename T>
struct Wald {
  using Value = T;
  using Wide = samplers::Wald<double>;
  using Samplers = samplers::List<samplers::Wald<T>, samplers::InDoubles<T, Wide>>;
  static constexpr int kDrawWords = samplers::Wald<T>::kWords;

  double mean;
  double scale;

  VARIATE_INLINE Refusal Check() const {
    if (!(mean >= Format<T>::kMinNormal && mean <= Format<T>::kMax)) {
      return {"mean", "be above 0 and within the dtype's range"};
    }
    if (!(scale >= Format<T>::kMinNormal && scale <= Format<double>::kMax)) {
      return {"scale",
              "be finite and above 0, and large enough that the values do not underflow the dtype"};
    }
    if (!(mean / scale <= 1e300)) return {"scale", "be at least 1e-300 of the mean"};
    const double reach = Mul(Sqrt(mean / scale), kNormalReach);
    if (!(Mul(mean, Fma(reach, reach + 1, 1.0)) <= Format<T>::kMax)) {
      return {"mean", "be small enough for this scale that the values do not overflow the dtype"};
    }
    return {};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    const double spread = Mul(Sqrt(mean / scale), 0.5);
    if constexpr (sizeof(T) == 4) {
      // The spread magnifies the rounding of z.
      if (spread > 2) return use(samplers::Narrowed<Wide>{{mean, spread}});
    }
    return use(samplers::Wald<T>{static_cast<T>(mean), static_cast<T>(spread)});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_WALD_H_
