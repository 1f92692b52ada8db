// Indices by weight, exact however small a weight is.
//
// An alias table gives each index the whole part of its share of the words. The words left over
// pick an index evenly and accept it by the fraction that it is still due, or else start again. So
// the probabilities are in proportion to the weights, whatever rounding does to their sum.
#ifndef VARIATE_DISTRIBUTIONS_CATEGORICAL_H_
#define VARIATE_DISTRIBUTIONS_CATEGORICAL_H_

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <bit>
#include <span>
#include <vector>
#endif

#include "variate/distributions/alias_table.h"
#include "variate/distributions/integers.h"
#include "variate/distributions/sampler.h"

namespace variate {

inline constexpr uint32_t kMaxCategories = 1 << 25;

namespace samplers {

template <typename T, Table kCellTable>
struct Categorical {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = kCellTable;
  static constexpr int kCost = kTable == Table::kCells ? sizeof(T) / 4 : 8;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using W = typename Words::Word;
    const W word = words.Next();
    const W cell = tables.Cell(cells, word & mask);
    const W index = Select((word | mask) < cell, word, cell) & mask;
    return {BitCast<T>(Convert<UintOf<T>>(index)), Holds(index < W(size))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      const auto attempt = Try(tables, words);
      if (attempt.accepted) return attempt.value;
      const uint32_t index = spare.Sample(tables, words);
      if (index < size && AddFraction(0, words) < BitCast<float>(cells[cell_count() + index])) {
        return static_cast<T>(index);
      }
    }
  }

  VARIATE_INLINE size_t cell_count() const { return size_t{mask} + 1; }

#ifndef __CUDACC_RTC__
  static Categorical Build(std::span<const double> weights, std::vector<uint32_t>& storage) {
    const auto size = static_cast<uint32_t>(weights.size());
    const double largest = *std::max_element(weights.begin(), weights.end());
    double sum = 0;
    for (const double weight : weights) sum += weight / largest;
    // At least a word for each index is left over. The 64 cover the rounding of the sum.
    const double scale = (0x1p32 - size - 64) / sum;
    std::vector<uint64_t> words(std::bit_ceil(size + 1));
    std::vector<uint32_t> fractions(size);
    uint64_t left = uint64_t{1} << 32;
    for (uint32_t i = 0; i < size; ++i) {
      const double due = Mul(Abs(weights[i]) / largest, scale);
      left -= words[i] = static_cast<uint64_t>(due);
      fractions[i] = BitCast<uint32_t>(static_cast<float>(due - Floor(due)));
    }
    words[size] = left;
    storage = PairAliases(std::move(words));
    const auto mask = static_cast<uint32_t>(storage.size() - 1);
    storage.insert(storage.end(), fractions.begin(), fractions.end());
    return {storage.data(), mask, size,
            Integers<uint32_t, uint32_t>::Spanning(0, static_cast<uint32_t>(left - 1))};
  }
#endif

  // As in `AliasTable`. After `cell_count()` of them comes a float for each index: its fraction.
  const uint32_t* cells;
  uint32_t mask;
  uint32_t size;
  // Picks one of the words that are left over.
  Integers<uint32_t, uint32_t> spare;
};

}  // namespace samplers

#ifndef __CUDACC_RTC__
// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Categorical {
  using Value = T;
  using Samplers = samplers::List<samplers::Categorical<T, Table::kCells>,
                                  samplers::Categorical<T, Table::kLongCells>>;

  // From 1 to kMaxCategories finite weights, none below 0 and one above.
  std::span<const double> p;

  // Calls `use` with the sampler and its cells, which live only until it returns.
  template <typename Use>
  auto WithTable(Use use) const {
    std::vector<uint32_t> cells;
    if (p.size() < kMaxCells) {
      return use(samplers::Categorical<T, Table::kCells>::Build(p, cells), cells);
    }
    return use(samplers::Categorical<T, Table::kLongCells>::Build(p, cells), cells);
  }
};
#endif

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_CATEGORICAL_H_
