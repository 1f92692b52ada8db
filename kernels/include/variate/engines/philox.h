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

inline constexpr int kPhiloxRounds = 10;

// The key words of each round.
struct PhiloxKeys {
  VARIATE_INLINE constexpr explicit PhiloxKeys(uint64_t key) {
    VARIATE_UNROLL
    for (uint32_t round = 0; round < kPhiloxRounds; ++round) {
      word[2 * round] = static_cast<uint32_t>(key) + round * 0x9E3779B9;
      word[2 * round + 1] = static_cast<uint32_t>(key >> 32) + round * 0xBB67AE85;
    }
  }

  uint32_t word[2 * kPhiloxRounds];
};

// For callers that get the first product, of counter word 0 and kPhiloxMultiplier0, more cheaply:
// along evenly spaced counters it takes only an addition.
template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, const PhiloxKeys& keys,
                                           WideProduct<W> product0) {
  VARIATE_UNROLL
  for (int round = 0; round < kPhiloxRounds; ++round) {
    if (round > 0) product0 = MulWide(counter.word[0], W(kPhiloxMultiplier0));
    const WideProduct<W> product1 = MulWide(counter.word[2], W(kPhiloxMultiplier1));
    counter = {{product1.high ^ (counter.word[1] ^ W(keys.word[2 * round])), product1.low,
                product0.high ^ (counter.word[3] ^ W(keys.word[2 * round + 1])), product0.low}};
  }
  return counter;
}

template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, const PhiloxKeys& keys) {
  return Philox(counter, keys, MulWide(counter.word[0], W(kPhiloxMultiplier0)));
}

// The low half of `key` is key word 0.
template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, uint64_t key) {
  return Philox(counter, PhiloxKeys(key));
}

}  // namespace variate

#endif  // VARIATE_ENGINES_PHILOX_H_
