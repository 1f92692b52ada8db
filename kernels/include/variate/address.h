// Addresses, and how they map to Philox counters. docs/reproducibility.md describes the layout.
#ifndef VARIATE_ADDRESS_H_
#define VARIATE_ADDRESS_H_

#include "variate/engines/philox.h"
#include "variate/portability.h"

namespace variate {

// Rises whenever any sampler's values change.
inline constexpr uint32_t kValuesVersion = 1;

// The numbers are stored with streams and equal those of the API.
enum class Engine : uint32_t { kPhilox = 1, kXorwow, kSobol, kScrambledSobol };

VARIATE_INLINE constexpr bool IsSobol(Engine engine) {
  return engine == Engine::kSobol || engine == Engine::kScrambledSobol;
}

// The place of one sample.
struct Address {
  Engine engine = Engine::kPhilox;
  uint64_t seed = 0;
  uint32_t subsequence = 0;
  uint64_t offset = 0;

#ifndef __CUDACC_RTC__
  friend bool operator==(const Address&, const Address&) = default;
#endif
};

// Whether the offset after `count` samples still fits 64 bits.
VARIATE_INLINE constexpr bool RangeFits(uint64_t offset, uint64_t count) {
  return count <= ~offset;
}

// The address `count` samples later. The range must fit.
VARIATE_INLINE constexpr Address Advance(Address address, uint64_t count) {
  address.offset += count;
  return address;
}

// The top four bits of counter word 3: how a block's words are used. Blocks under different tags
// are unrelated, so draws of different kinds never share bits. The low 28 bits are an index.
enum class Tag : uint32_t {
  kOneWord = 0,    // Four samples share the block at offset / 4.
  kTwoWords = 1,   // Two samples share the block at offset / 2.
  kOwn = 2,        // The sample's own blocks, at its offset, counted by the index.
  kChild = 3,      // The position is a child's number.
  kDraws = 4,      // The words of a program's run, at its offset, counted by the index.
  kFurther = 5,    // Further words for one of a run's draws. The index counts the words before it.
  kChains = 10,    // The sequence of a run of MCMC, named as a child is.
  kScramble = 12,  // The key of a Sobol scramble. The position is the dimension.
};

inline constexpr int kIndexBits = 28;

VARIATE_INLINE constexpr Block Counter(uint64_t position, uint32_t subsequence, Tag tag,
                                       uint32_t index = 0) {
  return {{static_cast<uint32_t>(position), static_cast<uint32_t>(position >> 32), subsequence,
           static_cast<uint32_t>(tag) << kIndexBits | index}};
}

// The start of child `index` of the sequence that `parent` lies in. The child's seed and
// subsequence are 96 bits of one Philox block, and do not depend on the parent's offset.
VARIATE_INLINE constexpr Address Child(const Address& parent, uint64_t index) {
  const Block block = Philox(Counter(index, parent.subsequence, Tag::kChild), parent.seed);
  return {parent.engine, uint64_t{block.word[1]} << 32 | block.word[0], block.word[2], 0};
}

}  // namespace variate

#endif  // VARIATE_ADDRESS_H_
