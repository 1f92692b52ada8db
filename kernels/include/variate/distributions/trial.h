// Decides by one word, and seldom by more, whether something of a given probability happens.
#ifndef VARIATE_DISTRIBUTIONS_TRIAL_H_
#define VARIATE_DISTRIBUTIONS_TRIAL_H_

#include "variate/distributions/sampler.h"

namespace variate {

namespace samplers {

// Whether (word + a fraction) / 2^32 is below the probability. The fraction is read only where it
// decides.
template <typename Words>
VARIATE_INLINE bool Happens(double probability, uint32_t word, Words& words) {
  const double limit = Mul(probability, 0x1p32);
  return limit >= word + 1.0 || (limit > word && AddFraction(word, words) < limit);
}

// Above 1 where `Happens` surely holds, and below -1 where it surely does not.
template <typename V>
VARIATE_INLINE V Leeway(V probability, Like<uint32_t, V> word) {
  using T = Element<V>;
  return Fma(Convert<T>(BitCast<int32_t>(word >> 1)), V(T{-0x1p-7}),
             Mul(probability, V(T{0x1p24})));
}

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_TRIAL_H_
