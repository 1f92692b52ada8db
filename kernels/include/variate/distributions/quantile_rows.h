// Floats by inversion, from a table of cubics that is fitted for the parameters.
#ifndef VARIATE_DISTRIBUTIONS_QUANTILE_ROWS_H_
#define VARIATE_DISTRIBUTIONS_QUANTILE_ROWS_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"

namespace variate::samplers {

// The word, as a signed number rounded to a float, is 2^32 times the folded probability. Its *key*
// is that float if it is positive, and 2^-16 of its size if not. So the key's exponent tells the
// side and the octave, and with its leading bits names a row, whose cubic takes the rest.
//
// `Quantile` is as for `Inversion`. It serves the tails, and only as a double.
template <typename Quantile>
struct QuantileRows {
  using Value = float;
  using Source = Folded<float, Quantile::kTailBits>;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kQuantileRows;
  static constexpr int kCost = 1;

  static constexpr float kMirror = -0x1p-16f;
  static constexpr float kLeast = 0x1p32f / (1 << Quantile::kTailBits);
  static_assert(Quantile::kTailBits <= 15);

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<float, Words>> Try(const Tables& tables, Words& words) const {
    return FromWord(tables, words.Next());
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE float Sample(const Tables& tables, Words& words) const {
    const uint32_t word = words.Next();
    if (const auto attempt = FromWord(tables, word); attempt.accepted) return attempt.value;
    return static_cast<float>(quantile.At(Source::InTail(word, words)));
  }

  VARIATE_INLINE static constexpr uint32_t cell_count() { return 4 * kQuantileRows; }

  const uint32_t* cells;
  Quantile quantile;

 private:
  template <typename Tables, typename W>
  VARIATE_INLINE Attempt<Like<float, W>> FromWord(const Tables& tables, W word) const {
    using V = Like<float, W>;
    const V whole = Convert<float>(BitCast<int32_t>(word));
    const V key = Larger(whole, Mul(whole, V(kMirror)));
    const W start = KeepAndSet<kQuantileRowBits, kFirstQuantileRow>(BitCast<uint32_t>(key));
    const auto [c0, c1, c2, c3] = tables.Cubic(cells, start);
    return {Horner(key - BitCast<float>(start), c0, c1, c2, c3), Holds(Abs(whole) >= V(kLeast))};
  }
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_QUANTILE_ROWS_H_
