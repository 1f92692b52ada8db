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

// The bits in the opposite order. W is a word or a vector of them.
template <typename W>
VARIATE_INLINE W Reverse(W x) {
#ifdef __CUDA_ARCH__
  return __brev(x);
#else
  x = (x >> 1 & 0x55555555u) | (x & 0x55555555u) << 1;
  x = (x >> 2 & 0x33333333u) | (x & 0x33333333u) << 2;
  x = (x >> 4 & 0x0F0F0F0Fu) | (x & 0x0F0F0F0Fu) << 4;
  x = (x >> 8 & 0x00FF00FFu) | (x & 0x00FF00FFu) << 8;
  return x >> 16 | x << 16;
#endif
}

// One coordinate of all the points, as 32-bit fractions.
class SobolDimension {
 public:
  SobolDimension() = default;

  // `directions` has a row of kSobolDimensions numbers for each bit. The offset is not used.
  VARIATE_INLINE SobolDimension(const uint32_t* directions, const Address& address,
                                uint32_t dimension)
      : directions_(directions), dimension_(dimension) {
    if (address.engine != Engine::kScrambledSobol) return;
    const Block key = Philox(Counter(dimension, address.subsequence, Tag::kScramble), address.seed);
    hash_ = {key.word[0], key.word[1] << 1, key.word[2] | 1, key.word[3], {0x9E3779B6, 0x6A09E66A}};
  }

  VARIATE_INLINE uint32_t Plain(uint32_t point) const {
    uint32_t word = 0;
    for (uint32_t gray = point ^ point >> 1; gray != 0; gray &= gray - 1) {
      word ^= Direction(LowestBit(gray));
    }
    return word;
  }

  // What a point's bit adds to its plain word.
  VARIATE_INLINE uint32_t Flip(int bit) const {
    return Direction(bit) ^ (bit > 0 ? Direction(bit - 1) : 0);
  }

  // Turns the plain word of the point 2^`level` before `point` into that of `point`.
  VARIATE_INLINE uint32_t Change(uint32_t point, int level = 0) const {
    return Direction(level + LowestBit(point >> level)) ^ (level > 0 ? Direction(level - 1) : 0);
  }

  // A nested scramble: Owen, "Randomly permuted (t,m,s)-nets and (t,s)-sequences" (1995), with a
  // hash in place of his permutations: Burley, "Practical hash-based Owen scrambling" (2020). Each
  // digit is flipped by a function of those before it, which keeps the nets. The first sum makes
  // each point exactly uniform.
  VARIATE_INLINE uint32_t Scramble(uint32_t plain) const { return FromReversed(Reverse(plain)); }

  // The same, for callers that keep their plain words reversed. W is a word or a vector of them.
  template <typename W>
  VARIATE_INLINE W FromReversed(W x) const {
    x = x + hash_.first_sum;
    x = x ^ MulWide(x, W(hash_.even_factor)).low;
    x = MulWide(x, W(hash_.odd_factor)).low + hash_.second_sum;
    VARIATE_UNROLL
    for (const uint32_t factor : hash_.fixed_factors) x = x ^ MulWide(x, W(factor)).low;
    return Reverse(x);
  }

 private:
  VARIATE_INLINE uint32_t Direction(int bit) const {
    return directions_[bit * kSobolDimensions + dimension_];
  }

  VARIATE_INLINE static int LowestBit(uint32_t x) { return 31 - LeadingZeros(x & (0 - x)); }

  const uint32_t* directions_ = nullptr;
  uint32_t dimension_ = 0;
  // These change nothing.
  struct {
    uint32_t first_sum = 0;
    uint32_t even_factor = 0;
    uint32_t odd_factor = 1;
    uint32_t second_sum = 0;
    uint32_t fixed_factors[2] = {};
  } hash_;
};

}  // namespace variate

#endif  // VARIATE_ENGINES_SOBOL_H_
