// The draws of one sample that is a vector, in any order.
#ifndef VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_
#define VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_

#include "variate/draws.h"

namespace variate::vectors {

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
      block_ = Philox(Counter(address_.offset, address_.subsequence, Tag::kDraws, index_),
                      address_.seed);
    }
    // Choosing, not indexing, keeps the block in a GPU's registers.
    const uint32_t even = first % 4 < 2 ? block_.word[0] : block_.word[2];
    const uint32_t odd = first % 4 < 2 ? block_.word[1] : block_.word[3];
    DrawStart<kCount> start = {{first % 2 == 0 ? even : odd}, first};
    VARIATE_UNROLL
    for (int i = 1; i < kCount; ++i) start.words[i] = i == 1 ? odd : block_.word[i];
    return start;
  }

  template <typename Sampler, typename Tables = PlainTables>
  VARIATE_INLINE Attempt<typename Sampler::Value> Try(const Sampler& sampler, uint32_t draw,
                                                      const Tables& tables = {}) {
    const auto start = At<Sampler::kWords>(draw);
    GivenWords words = {start.words};
    return sampler.Try(tables, words);
  }

  template <typename Sampler, typename Tables = PlainTables>
  VARIATE_INLINE typename Sampler::Value Draw(const Sampler& sampler, uint32_t draw,
                                              const Tables& tables = {}) {
    const auto attempt = Try(sampler, draw, tables);
    if (attempt.accepted) return attempt.value;
    return FinishDraw(sampler, address_, At<Sampler::kWords>(draw));
  }

 private:
  Address address_;
  Block block_ = {};
  uint32_t index_ = ~0u;
};

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_RUN_BLOCKS_H_
