// Uniform real numbers.
#ifndef VARIATE_DISTRIBUTIONS_UNIFORM_H_
#define VARIATE_DISTRIBUTIONS_UNIFORM_H_

#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// The top 24 or 53 bits count steps of 2^-24 or 2^-53 of the width.
template <typename T>
struct Uniform {
  using Value = T;
  static constexpr int kWords = sizeof(T) / 4;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords;
  static constexpr int kBits = Format<T>::kFractionBits + 1;
  static constexpr T kStep = T{1} / (uint64_t{1} << kBits);

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using V = LanesFor<T, Words>;

    const V steps = Convert<T>(BitCast<IntOf<T>>(NextBits<T>(words) >> (32 * kWords - kBits)));
    return {Min(Fma(steps, V(step), V(lowest)), V(highest))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Try(tables, words).value;
  }

  T lowest;
  T step;
  // Rounding could otherwise reach the open end.
  T highest;
};

}  // namespace samplers

template <typename T>
struct Uniform {
  using Value = T;
  using Samplers = samplers::List<samplers::Uniform<T>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double low = 0;
  double high = 1;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckLocation<T>("low", low)) return refusal;
    if (const Refusal refusal = CheckLocation<T>("high", high)) return refusal;
    if (high < low) return {"high", "be at least low"};
    if (high - low > Format<T>::kMax) return {"high", "keep high - low within the dtype's range"};
    const samplers::Uniform<T> sampler = Sampler();
    if (sampler.highest < sampler.lowest) {
      return {"high", "leave a value of the dtype in [low, high)"};
    }
    if (low < high &&
        Mul(sampler.step, 1 / sampler.kStep) != static_cast<T>(high - sampler.lowest)) {
      return {"high", "be far enough above low that the values do not underflow the dtype"};
    }
    return {};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    return use(Sampler());
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }

 private:
  // The values lie inside the bounds both as given and as rounded to T.
  VARIATE_INLINE samplers::Uniform<T> Sampler() const {
    T lowest = static_cast<T>(low);
    if (low == high) return {lowest, 0, lowest};
    if (lowest < low) lowest = NextUp(lowest);
    return {lowest, Mul(static_cast<T>(high - lowest), samplers::Uniform<T>::kStep),
            NextDown(static_cast<T>(high))};
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_UNIFORM_H_
