// Philox4x32-10: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (2011).
#ifndef VARIATE_ENGINES_PHILOX_H_
#define VARIATE_ENGINES_PHILOX_H_

#include "variate/math/lanes.h"

namespace variate {

// A counter, or the random words made from one. W is a word, or a vector of words.
template <typename W>
struct BlockOf {
  W word[4];
};
using Block = BlockOf<uint32_t>;

inline constexpr uint32_t kPhiloxMultiplier0 = 0xD2511F53;
inline constexpr uint32_t kPhiloxMultiplier1 = 0xCD9E8D57;

// For callers that get the first product, of counter word 0 and kPhiloxMultiplier0, more cheaply:
// along evenly spaced counters it takes only an addition.
template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, uint64_t key,
                                           WideProduct<W> product0) {
  auto key0 = static_cast<uint32_t>(key);
  auto key1 = static_cast<uint32_t>(key >> 32);
  VARIATE_UNROLL
  for (int round = 0; round < 10; ++round) {
    if (round > 0) product0 = MulWide(counter.word[0], W(kPhiloxMultiplier0));
    const WideProduct<W> product1 = MulWide(counter.word[2], W(kPhiloxMultiplier1));
    counter = {{product1.high ^ (counter.word[1] ^ W(key0)), product1.low,
                product0.high ^ (counter.word[3] ^ W(key1)), product0.low}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

// The low half of `key` is key word 0.
template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, uint64_t key) {
  return Philox(counter, key, MulWide(counter.word[0], W(kPhiloxMultiplier0)));
}

}  // namespace variate

#endif  // VARIATE_ENGINES_PHILOX_H_
