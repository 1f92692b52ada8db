// XORWOW: Marsaglia, "Xorshift RNGs" (2003), seeded and ordered as by cuRAND's host API.
//
// The word at an offset comes from generator `offset % kXorwowLanes`, in its step number
// `offset / kXorwowLanes`: the *row*. Generators start 2^67 steps apart.
#ifndef VARIATE_ENGINES_XORWOW_H_
#define VARIATE_ENGINES_XORWOW_H_

#include "variate/math/lanes.h"

namespace variate {

inline constexpr uint32_t kXorwowLanes = 4096;
inline constexpr int kXorwowWords = 5;
inline constexpr int kXorwowBits = 32 * kXorwowWords;

// A polynomial in one step, over the field of two elements, with the constant term in bit 0. Any
// number of steps equals one below degree kXorwowBits.
struct XorwowJump {
  uint32_t terms[kXorwowWords];
};

// The xorshift part of a generator. W is a word or a vector of them.
template <typename W>
struct XorwowState {
  // Returns the new word.
  VARIATE_INLINE W Step() {
    const W oldest = word[0] ^ word[0] >> 2;
    VARIATE_UNROLL
    for (int i = 1; i < kXorwowWords; ++i) word[i - 1] = word[i];
    return word[4] = word[4] ^ word[4] << 4 ^ oldest ^ oldest << 1;
  }

  // `terms` is an `XorwowJump`'s, for each lane.
  VARIATE_INLINE XorwowState After(const W (&terms)[kXorwowWords]) const {
    XorwowState moving = *this;
    XorwowState sum = {{W(0u), W(0u), W(0u), W(0u), W(0u)}};
    for (W rest : terms) {
      for (int bit = 0; bit < 32; ++bit, rest = rest >> 1, moving.Step()) {
        const W mask = W(0u) - (rest & W(1u));
        VARIATE_UNROLL
        for (int i = 0; i < kXorwowWords; ++i) sum.word[i] = sum.word[i] ^ (moving.word[i] & mask);
      }
    }
    return sum;
  }

  W word[kXorwowWords];
};

// The other part is a counter, which is added to each word and is the same for all lanes of a row.
inline constexpr uint32_t kXorwowIncrement = 362437;

struct XorwowSeed {
  VARIATE_INLINE explicit XorwowSeed(uint64_t seed)
      : low(1099087573u * (static_cast<uint32_t>(seed) ^ 0xaad26b49u)),
        high(2591861531u * (static_cast<uint32_t>(seed >> 32) ^ 0xf7dcefddu)) {}

  VARIATE_INLINE XorwowState<uint32_t> FirstState() const {
    return {{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  }

  VARIATE_INLINE uint32_t CounterOf(uint64_t row) const {
    return 6615241 + low + high + kXorwowIncrement * static_cast<uint32_t>(row + 1);
  }

  uint32_t low;
  uint32_t high;
};

// Five words for each lane, laid out for vectors.
struct XorwowRow {
  uint32_t word[kXorwowWords][kXorwowLanes];
};

}  // namespace variate

#endif  // VARIATE_ENGINES_XORWOW_H_
