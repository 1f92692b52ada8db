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

// The low half of `key` is key word 0.
template <typename W>
VARIATE_INLINE constexpr BlockOf<W> Philox(BlockOf<W> counter, uint64_t key) {
  auto key0 = static_cast<uint32_t>(key);
  auto key1 = static_cast<uint32_t>(key >> 32);
  VARIATE_UNROLL
  for (int round = 0; round < 10; ++round) {
    const WideProduct<W> product0 = MulWide(counter.word[0], W(0xD2511F53));
    const WideProduct<W> product1 = MulWide(counter.word[2], W(0xCD9E8D57));
    counter = {{product1.high ^ (counter.word[1] ^ W(key0)), product1.low,
                product0.high ^ (counter.word[3] ^ W(key1)), product0.low}};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return counter;
}

}  // namespace variate

#endif  // VARIATE_ENGINES_PHILOX_H_
