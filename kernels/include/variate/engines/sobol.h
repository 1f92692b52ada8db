// Sobol points in Gray-code order, and their scramble.
#ifndef VARIATE_ENGINES_SOBOL_H_
#define VARIATE_ENGINES_SOBOL_H_

#include "variate/address.h"
#include "variate/math/lanes.h"

namespace variate {

inline constexpr uint32_t kSobolDimensions = 21201;
inline constexpr int kSobolBits = 32;
inline constexpr uint64_t kSobolPoints = uint64_t{1} << kSobolBits;

// Where a coordinate finds its further words in Philox.
VARIATE_INLINE Address CoordinateAddress(Address point, uint32_t dimension) {
  point.offset += uint64_t{dimension} << kSobolBits;
  return point;
}

// One coordinate of all the points, as 32-bit fractions.
class SobolDimension {
 public:
  // `directions` has a row of kSobolDimensions numbers for each bit. The offset is not used.
  VARIATE_INLINE SobolDimension(const uint32_t* directions, const Address& address,
                                uint32_t dimension)
      : directions_(directions + dimension), scrambles_(address.engine == Engine::kScrambledSobol) {
    if (scrambles_) {
      key_ = Philox(Counter(dimension, address.subsequence, Tag::kScramble), address.seed);
    }
  }

  VARIATE_INLINE uint32_t Plain(uint32_t point) const {
    uint32_t word = 0;
    for (uint32_t gray = point ^ point >> 1; gray != 0; gray &= gray - 1) {
      word ^= Direction(LowestBit(gray));
    }
    return word;
  }

  // Turns the plain word of the point 2^`level` before `point` into that of `point`.
  VARIATE_INLINE uint32_t Change(uint32_t point, int level = 0) const {
    return Direction(level + LowestBit(point >> level)) ^ (level > 0 ? Direction(level - 1) : 0);
  }

  // A nested scramble: Owen, "Randomly permuted (t,m,s)-nets and (t,s)-sequences" (1995), with a
  // hash in place of his permutations: Burley, "Practical hash-based Owen scrambling" (2020). Each
  // digit is flipped by a function of those before it, which keeps the nets. The first sum makes
  // each point exactly uniform.
  VARIATE_INLINE uint32_t Scramble(uint32_t plain) const {
    if (!scrambles_) return plain;
    uint32_t x = Reverse(plain) + key_.word[0];
    x ^= x * (key_.word[1] << 1);
    x *= key_.word[2] | 1;
    x += key_.word[3];
    x ^= x * 0x9E3779B6u;
    x ^= x * 0x6A09E66Au;
    return Reverse(x);
  }

 private:
  VARIATE_INLINE uint32_t Direction(int bit) const { return directions_[bit * kSobolDimensions]; }

  VARIATE_INLINE static int LowestBit(uint32_t x) { return 31 - LeadingZeros(x & (0 - x)); }

  VARIATE_INLINE static uint32_t Reverse(uint32_t x) {
#ifdef __CUDA_ARCH__
    return __brev(x);
#else
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    return __builtin_bswap32((x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4);
#endif
  }

  const uint32_t* directions_;
  bool scrambles_;
  Block key_ = {};
};

}  // namespace variate

#endif  // VARIATE_ENGINES_SOBOL_H_
