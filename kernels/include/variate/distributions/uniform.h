// Uniform real numbers.
#ifndef VARIATE_DISTRIBUTIONS_UNIFORM_H_
#define VARIATE_DISTRIBUTIONS_UNIFORM_H_

#include <cmath>

#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// The top 24 or 53 bits make a multiple of 2^-24 or 2^-53 in [0, 1), which is then stretched.
template <typename T>
struct Uniform {
  using Value = T;
  static constexpr int kWords = sizeof(T) / 4;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using V = LanesFor<T, Words>;
    constexpr int kBits = Format<T>::kFractionBits + 1;
    const V steps = Convert<T>(BitCast<IntOf<T>>(NextBits<T>(words) >> (32 * kWords - kBits)));
    const V unit = Mul(steps, V(T{1} / (uint64_t{1} << kBits)));
    return {Min(Fma(unit, V(width), V(lowest)), V(highest))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    return Try(tables, words).value;
  }

  T lowest;
  T width;
  // Rounding could otherwise reach the open end.
  T highest;
};

}  // namespace samplers

template <typename T>
struct Uniform {
  double low = 0;
  double high = 1;

  Refusal Check() const {
    if (const Refusal refusal = CheckLocation<T>("low", low)) return refusal;
    if (const Refusal refusal = CheckLocation<T>("high", high)) return refusal;
    if (high < low) return {"high", "be at least low"};
    if (high - low > Format<T>::kMax) return {"high", "keep high - low within the dtype's range"};
    const samplers::Uniform<T> sampler = Sampler();
    if (sampler.highest < sampler.lowest) {
      return {"high", "leave a value of the dtype in [low, high)"};
    }
    return {};
  }

  template <typename Use>
  auto WithSampler(Use use) const {
    return use(Sampler());
  }

 private:
  // The values lie inside the bounds both as given and as rounded to T.
  samplers::Uniform<T> Sampler() const {
    T lowest = static_cast<T>(low);
    if (low == high) return {lowest, 0, lowest};
    if (lowest < low) lowest = std::nextafter(lowest, Format<T>::kInfinity);
    return {lowest, static_cast<T>(high - lowest),
            std::nextafter(static_cast<T>(high), -Format<T>::kInfinity)};
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_UNIFORM_H_
