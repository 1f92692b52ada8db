// Philox on vectors, and its words in the form that samplers read.
#ifndef VARIATE_KERNELS_CPU_VECTOR_WORDS_H_
#define VARIATE_KERNELS_CPU_VECTOR_WORDS_H_

#include <cstdint>

#include "kernels/cpu/lanes.h"
#include "variate/engines/philox.h"
#include "variate/engines/words.h"

namespace variate::cpu::HWY_NAMESPACE {

// Words in the low halves of 64-bit lanes, where one instruction gives their whole products. The
// high halves hold rubbish. Several registers go side by side to hide the multiplier's latency.
struct SpreadWords {
  static constexpr int kRegisters = kLanes >= 16 ? 4 : 2;
  static constexpr int kSize = kRegisters * kLanes / 2;

  SpreadWords() = default;
  VARIATE_INLINE explicit SpreadWords(uint32_t word) {
    VARIATE_UNROLL
    for (auto& each : part) each = hn::Set(Full<uint32_t>(), word);
  }

  VARIATE_INLINE friend SpreadWords operator^(SpreadWords a, const SpreadWords& b) {
    VARIATE_UNROLL
    for (int i = 0; i < kRegisters; ++i) a.part[i] = hn::Xor(a.part[i], b.part[i]);
    return a;
  }

  VARIATE_INLINE friend WideProduct<SpreadWords> MulWide(const SpreadWords& a,
                                                         const SpreadWords& b) {
    WideProduct<SpreadWords> product;
    VARIATE_UNROLL
    for (int i = 0; i < kRegisters; ++i) {
      product.low.part[i] = hn::BitCast(Full<uint32_t>(), hn::MulEven(a.part[i], b.part[i]));
      product.high.part[i] = hn::Shuffle2301(product.low.part[i]);
    }
    return product;
  }

  // Registers 2 i and 2 i + 1 take the even and the odd lanes of a vector, and give them back.
  VARIATE_INLINE void Spread(int i, Lanes<uint32_t> words) {
    part[2 * i] = words.part[0];
    part[2 * i + 1] = hn::Shuffle2301(words.part[0]);
  }
  VARIATE_INLINE Lanes<uint32_t> Collect(int i) const {
    Lanes<uint32_t> words;
    words.part[0] = hn::InterleaveEven(Full<uint32_t>(), part[2 * i], part[2 * i + 1]);
    return words;
  }

  hn::Vec<Full<uint32_t>> part[kRegisters];
};

// Writes the blocks of `count` consecutive positions from `first`, rounded up to a multiple of
// `SpreadWords::kSize`. Those past a carry out of counter word 0 are wrong.
VARIATE_OUTLINE void MakeBlocks(Block first, uint64_t seed, int count, uint32_t* words) {
  const Full<uint32_t> narrow;
  const Full<uint64_t> wide;
  // The final interleave takes the even 64-bit lanes first, so those get the earlier positions.
  alignas(64) uint32_t order[kLanes];
  for (int i = 0; i < kLanes; ++i) order[i] = i / 4 + i / 2 % 2 * (kLanes / 4);
  auto product = hn::MulEven(hn::Add(hn::Load(narrow, order), hn::Set(narrow, first.word[0])),
                             hn::Set(narrow, kPhiloxMultiplier0));
  const BlockOf<SpreadWords> counter = {{SpreadWords(0), SpreadWords(first.word[1]),
                                         SpreadWords(first.word[2]), SpreadWords(first.word[3])}};
  for (int done = 0; done < count; done += SpreadWords::kSize) {
    WideProduct<SpreadWords> products;
    VARIATE_UNROLL
    for (int i = 0; i < SpreadWords::kRegisters; ++i) {
      products.low.part[i] = hn::BitCast(narrow, product);
      products.high.part[i] = hn::Shuffle2301(products.low.part[i]);
      product = hn::Add(product, hn::Set(wide, uint64_t{kPhiloxMultiplier0} * kLanes / 2));
    }
    const BlockOf<SpreadWords> block = Philox(counter, PhiloxKeys(seed), products);
    VARIATE_UNROLL
    for (int i = 0; i < SpreadWords::kRegisters; ++i, words += 2 * kLanes) {
      const auto low = hn::BitCast(
          wide, hn::InterleaveEven(narrow, block.word[0].part[i], block.word[1].part[i]));
      const auto high = hn::BitCast(
          wide, hn::InterleaveEven(narrow, block.word[2].part[i], block.word[3].part[i]));
      hn::StoreU(hn::BitCast(narrow, hn::InterleaveLower(wide, low, high)), narrow, words);
      hn::StoreU(hn::BitCast(narrow, hn::InterleaveUpper(wide, low, high)), narrow, words + kLanes);
    }
  }
}

// The first words of kLanes consecutive samples. Each sample has `kStride` words together, and
// those of its next block lie `block_distance` further on.
template <int kStride>
struct VectorWords {
  using Word = Lanes<uint32_t>;

  VARIATE_INLINE Word Next() {
    const Full<uint32_t> narrow;
    const uint32_t* block = words + taken / kStride * block_distance;
    Word all[4];
    if constexpr (kStride == 1) {
      all[0] = Word::Load(block);
    } else if constexpr (kStride == 2) {
      hn::LoadInterleaved2(narrow, block, all[0].part[0], all[1].part[0]);
    } else {
      hn::LoadInterleaved4(narrow, block, all[0].part[0], all[1].part[0], all[2].part[0],
                           all[3].part[0]);
    }
    return all[taken++ % kStride];
  }

  // Two words lie in memory just as a little-endian 64-bit number does.
  VARIATE_INLINE Lanes<uint64_t> NextPair()
    requires(kStride == 2)
  {
    Lanes<uint64_t> pairs;
    pairs.part[0] = hn::BitCast(Full<uint64_t>(), Word::Load(words).part[0]);
    pairs.part[1] = hn::BitCast(Full<uint64_t>(), Word::Load(words + kLanes).part[0]);
    return pairs;
  }

  const uint32_t* words;
  int block_distance;
  int taken = 0;
};

}  // namespace variate::cpu::HWY_NAMESPACE

#endif  // VARIATE_KERNELS_CPU_VECTOR_WORDS_H_
