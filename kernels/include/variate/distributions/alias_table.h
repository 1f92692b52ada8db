// An alias table that is exact for a log-concave distribution on the integers, tails included.
//
// A word picks a cell by its low bits, and by its high bits the cell or the alias: Walker, "An
// efficient method for generating discrete random variables with general distributions" (1977).
// Each value in the table gets a whole number of the 2^32 words, a little under its due. The words
// left over escape to a rejection sampler for all that is still due, inside the table and beyond.
#ifndef VARIATE_DISTRIBUTIONS_ALIAS_TABLE_H_
#define VARIATE_DISTRIBUTIONS_ALIAS_TABLE_H_

#ifndef __CUDACC_RTC__
#include <vector>
#endif

#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"

namespace variate {
namespace samplers {

#ifndef __CUDACC_RTC__
// Vose's pairing, in integers. The weights add up to 2^32, and their number is a power of two.
// A cell has its threshold in the high bits, and its alias in those that number the cells.
inline std::vector<uint32_t> PairAliases(std::vector<uint64_t> weights) {
  const auto count = static_cast<uint32_t>(weights.size());
  const uint64_t capacity = (uint64_t{1} << 32) / count;
  std::vector<uint32_t> cells(count);
  std::vector<uint32_t> light;
  std::vector<uint32_t> heavy;
  for (uint32_t i = 0; i < count; ++i) {
    cells[i] = i;  // A full cell is its own alias.
    (weights[i] < capacity ? light : heavy).push_back(i);
  }
  while (!light.empty()) {
    const uint32_t cell = light.back();
    const uint32_t alias = heavy.back();
    light.pop_back();
    cells[cell] = static_cast<uint32_t>(weights[cell]) * count + alias;
    weights[alias] -= capacity - weights[cell];
    if (weights[alias] < capacity) {
      heavy.pop_back();
      light.push_back(alias);
    }
  }
  return cells;
}
#endif

// The index that a word picks among the mask + 1 cells of `PairAliases`.
template <typename Tables, typename W>
VARIATE_INLINE W PickAlias(const Tables& tables, const uint32_t* cells, uint32_t mask, W word) {
  const W cell = tables.Cell(cells, word & mask);
  return Select((word | mask) < cell, word, cell) & mask;
}

// `Mass` has `double Probability(int64_t value) const`, for any value.
template <typename T, typename Mass>
struct AliasTable {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kCells;
  static constexpr int kCost = sizeof(T) / 4;

  // No value is still due this many words. Holding back about as many from each keeps the escape's
  // share far above the rounding error of the probabilities' sum.
  static constexpr uint32_t kMostDue = 32;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using W = typename Words::Word;
    const W index = PickAlias(tables, cells, mask, words.Next());
    return {BitCast<T>(Convert<UintOf<T>>(index + first)), Holds(index < W(size))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const auto attempt = Try(tables, words);
    return attempt.accepted ? attempt.value : static_cast<T>(Escape(words));
  }

  VARIATE_INLINE size_t cell_count() const { return mask + 1; }

  // The words that the table gives to a value.
  VARIATE_INLINE static double TableWords(double probability) {
    return Max(Floor(Mul(probability, 0x1p32)) - (kMostDue - 1), 0.0);
  }

#ifndef __CUDACC_RTC__
  // Builds the table in `storage`. Fewer than kMaxCells values may have `TableWords`.
  static AliasTable Build(const Mass& mass, uint32_t mode, std::vector<uint32_t>& storage) {
    uint32_t first = mode;
    while (TableWords(mass.Probability(int64_t{first} - 1)) > 0) --first;
    std::vector<uint64_t> weights;
    uint64_t escape = uint64_t{1} << 32;
    while (const auto weight =
               static_cast<uint64_t>(TableWords(mass.Probability(first + weights.size())))) {
      weights.push_back(weight);
      escape -= weight;
    }
    const auto size = static_cast<uint32_t>(weights.size());
    weights.push_back(escape);
    uint32_t count = 2;
    while (count < weights.size()) count *= 2;
    weights.resize(count);
    storage = PairAliases(weights);
    return {mass, storage.data(), count - 1, first, size};
  }
#endif

  Mass mass;
  // In each: the threshold above the mask's bits, and the alias in them.
  const uint32_t* cells;
  uint32_t mask;
  // Index i below `size` stands for the value first + i, and index `size` for the escape.
  uint32_t first;
  uint32_t size;

 private:
  // The hat is kMostDue over the table and over one step to each side, and halves with each further
  // step. The probability falls at least 2^14-fold from the mode to the table's ends, so by
  // log-concavity it more than halves in each step of an eighth of the table.
  template <typename Words>
  VARIATE_INLINE int64_t Escape(Words& words) const {
    const uint32_t step = size / 8 + 1;
    while (true) {
      const auto place =
          static_cast<uint32_t>(MulWide(NextBits<uint64_t>(words), uint64_t{size + 4 * step}).high);
      int64_t value = int64_t{first} + place;
      double hat = kMostDue;
      if (place >= size) {
        int64_t beyond = (place - size) % step;
        for (; (words.Next() & 1) != 0 && hat > 0x1p-1000; beyond += step) hat = Mul(hat, 0.5);
        value =
            place - size < 2 * step ? int64_t{first} + size + beyond : int64_t{first} - 1 - beyond;
      }
      const double probability = mass.Probability(value);
      const double due = Mul(probability, 0x1p32) - TableWords(probability);
      if (Mul(AddFraction(0, words), hat) < due) return value;
    }
  }
};

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_ALIAS_TABLE_H_
