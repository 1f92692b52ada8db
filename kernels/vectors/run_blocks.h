// The draws of one sample that is a vector, in any order.
#ifndef VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_
#define VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_

#include "variate/draws.h"

namespace variate::vectors {

// `keys` are those of the address's seed, here and below.
VARIATE_INLINE Block RunBlock(const Address& address, const PhiloxKeys& keys, uint32_t index) {
  return Philox(Counter(address.offset, address.subsequence, Tag::kDraws, index), keys);
}

VARIATE_INLINE Block RunBlock(const Address& address, uint32_t index) {
  return RunBlock(address, PhiloxKeys(address.seed), index);
}

// The words that `Draws` deals at an address. Neighbouring draws share the cost of a block.
class RunBlocks {
 public:
  VARIATE_INLINE explicit RunBlocks(const Address& address) : address_(address) {}

  VARIATE_INLINE const Address& address() const { return address_; }

  // The words that a draw of this many takes, so that none reaches into a second block.
  template <int kCount>
  static constexpr uint32_t kStride = kCount == 3 ? 4 : kCount;

  // Draw number `draw`, among draws of kCount words.
  template <int kCount>
  VARIATE_INLINE DrawStart<kCount> At(uint32_t draw) {
    const uint32_t first = draw * kStride<kCount>;
    if (first / 4 != index_) {
      index_ = first / 4;
      block_ = RunBlock(address_, index_);
    }
    // Choosing, not indexing, keeps the block in a GPU's registers.
    const uint32_t even = first % 4 < 2 ? block_.word[0] : block_.word[2];
    const uint32_t odd = first % 4 < 2 ? block_.word[1] : block_.word[3];
    DrawStart<kCount> start = {{first % 2 == 0 ? even : odd}, first};
    VARIATE_UNROLL
    for (int i = 1; i < kCount; ++i) start.words[i] = i == 1 ? odd : block_.word[i];
    return start;
  }

  template <typename Sampler>
  VARIATE_INLINE typename Sampler::Value Draw(const Sampler& sampler, uint32_t draw) {
    const auto start = At<Sampler::kWords>(draw);
    return DrawMaker<Sampler::kWords, PlainTables>{address_, start, PlainTables()}(sampler);
  }

 private:
  Address address_;
  Block block_ = {};
  uint32_t index_ = ~0u;
};

// The same for kDraws draws that fill whole blocks, whose attempts can then go side by side.
template <typename Sampler, int kDraws>
class DrawGroup {
 public:
  using Value = typename Sampler::Value;

  // The draws from `group` * kDraws.
  VARIATE_INLINE DrawGroup(const Address& address, const PhiloxKeys& keys, uint32_t group)
      : address_(address), first_word_(group * kDraws * kStride) {
    constexpr int kBlocks = kDraws * kStride / 4;
    static_assert(kDraws * kStride % 4 == 0);
    VARIATE_UNROLL
    for (int i = 0; i < kBlocks; ++i) {
      const Block block = RunBlock(address, keys, group * kBlocks + i);
      memcpy(words_ + 4 * i, &block, sizeof(block));
    }
  }

  template <typename Tables>
  VARIATE_INLINE Attempt<Value> Try(const Sampler& sampler, int draw, const Tables& tables) const {
    GivenWords words = {words_ + draw * kStride};
    return sampler.Try(tables, words);
  }

  template <typename Tables>
  VARIATE_INLINE void DrawAll(const Sampler& sampler, const Tables& tables, Value* values) const {
    bool accepted[kDraws];
    bool all = true;
    VARIATE_UNROLL
    for (int i = 0; i < kDraws; ++i) {
      const Attempt<Value> attempt = Try(sampler, i, tables);
      values[i] = attempt.value;
      all &= accepted[i] = attempt.accepted;
    }
    if (all) return;
    VARIATE_UNROLL
    for (int i = 0; i < kDraws; ++i) {
      if (accepted[i]) continue;
      DrawStart<Sampler::kWords> start = {{}, first_word_ + i * kStride};
      memcpy(start.words, words_ + i * kStride, sizeof(start.words));
      values[i] = FinishDraw(sampler, address_, start);
    }
  }

 private:
  static constexpr int kStride = RunBlocks::kStride<Sampler::kWords>;

  Address address_;
  uint32_t first_word_;
  uint32_t words_[kDraws * kStride];
};

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_
