// The random words of one sample, in the order that a sampler reads them.
#ifndef VARIATE_ENGINES_WORDS_H_
#define VARIATE_ENGINES_WORDS_H_

#include "variate/address.h"
#include "variate/engines/philox.h"
#include "variate/math/lanes.h"

namespace variate {

// Where a sampler whose first attempt reads `kWords` words finds them.
template <int kWords>
struct WordLayout {
  static constexpr Tag kTag = kWords == 1   ? Tag::kOneWord
                              : kWords == 2 ? Tag::kTwoWords
                                            : Tag::kOwn;
  // Samples that share one position.
  static constexpr int kSamples = kWords <= 2 ? 4 / kWords : 1;
  // Blocks at each position.
  static constexpr int kBlocks = (kWords + 3) / 4;
};

// For rare paths, which should add little code.
VARIATE_OUTLINE Block OutlinedPhilox(Block counter, uint64_t key) { return Philox(counter, key); }

// Shifting, not indexing, keeps the block in a GPU's registers.
VARIATE_INLINE uint32_t TakeFirst(Block& block) {
  const uint32_t word = block.word[0];
  block = {{block.word[1], block.word[2], block.word[3]}};
  return word;
}

// All the words of the sample at an address: its part of a shared block if it has one, and then
// its own blocks.
template <int kWords>
class SampleWords {
 public:
  using Word = uint32_t;

  VARIATE_INLINE explicit SampleWords(const Address& address) : address_(address) {
    using Layout = WordLayout<kWords>;
    if constexpr (Layout::kSamples > 1) {
      const Block shared =
          Philox(Counter(address.offset / Layout::kSamples, address.subsequence, Layout::kTag),
                 address.seed);
      const uint32_t first = address.offset % Layout::kSamples * kWords;
      const uint32_t even = first < 2 ? shared.word[0] : shared.word[2];
      const uint32_t odd = first < 2 ? shared.word[1] : shared.word[3];
      block_ = {{first % 2 == 0 ? even : odd, odd}};
      left_ = kWords;
    }
  }

  // The words of another engine's sample: `leading` takes the place of the most significant.
  VARIATE_INLINE SampleWords(const Address& address, uint32_t leading) : SampleWords(address) {
    block_.word[kWords == 1 ? 0 : 1] = leading;
  }

  VARIATE_INLINE uint32_t Next() {
    if (left_ == 0) {
      block_ = OutlinedPhilox(Counter(address_.offset, address_.subsequence, Tag::kOwn, index_++),
                              address_.seed);
      left_ = 4;
    }
    --left_;
    return TakeFirst(block_);
  }

 private:
  Address address_;
  Block block_ = {};
  int left_ = 0;
  uint32_t index_ = 0;
};

// Words that were made in advance, such as those of a first attempt.
struct GivenWords {
  using Word = uint32_t;

  VARIATE_INLINE uint32_t Next() { return *next++; }

  const uint32_t* next;
};

// As many lanes of T as `Words` serves samples.
template <typename T, typename Words>
using LanesFor = Like<T, typename Words::Word>;

// The next word, or the next two with the low half first: as many bits as T has.
template <typename T, typename Words>
VARIATE_INLINE LanesFor<UintOf<T>, Words> NextBits(Words& words) {
  if constexpr (sizeof(T) == 4) {
    return words.Next();
  } else if constexpr (requires { words.NextPair(); }) {
    return words.NextPair();
  } else {
    const auto low = words.Next();
    return Convert<uint64_t>(words.Next()) << 32 | Convert<uint64_t>(low);
  }
}

// `whole` plus a uniform number in (0, 1), read to the full precision of a double however small
// the result is. This is what lets a tail go on where one word's resolution ends.
template <typename Words>
VARIATE_INLINE double AddFraction(uint64_t whole, Words& words) {
  auto sum = static_cast<double>(whole);
  double unit = 1;
  while (sum < Mul(unit, 0x1p52) && unit > 0x1p-928) {
    unit = Mul(unit, 0x1p-32);
    sum = Fma(static_cast<double>(words.Next()), unit, sum);
  }
  return Fma(unit, 0.5, sum);
}

}  // namespace variate

#endif  // VARIATE_ENGINES_WORDS_H_
