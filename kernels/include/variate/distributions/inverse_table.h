// Inversion through a table of the distribution function, for any list of weights.
//
// The function is held in fixed point, to 160 bits. A value is the number of its steps that lie at
// or below the uniform number whose digits are the words. A second word is read only where the
// first equals that of a step. A guide gives the answer in one lookup wherever it has at most one
// step.
#ifndef VARIATE_DISTRIBUTIONS_INVERSE_TABLE_H_
#define VARIATE_DISTRIBUTIONS_INVERSE_TABLE_H_

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>
#endif

#include "variate/distributions/sampler.h"

namespace variate::samplers {

// The words of each step, the most significant first.
inline constexpr int kStepWords = 5;

#ifndef __CUDACC_RTC__
// The steps between the weights, without the last weights that are too small to count.
inline std::vector<std::array<uint32_t, kStepWords>> StepsBetween(std::span<const double> weights) {
  const auto top = static_cast<size_t>(std::ranges::max_element(weights) - weights.begin());
  // Kahan's sum, since the largest weight takes up its error.
  double total = 0;
  double lost = 0;
  for (const double weight : weights) {
    const double term = weight / weights[top] + lost;
    lost = term - ((total + term) - total);
    total += term;
  }
  const auto share = [&](size_t i) { return weights[i] / weights[top] / total; };
  std::array<uint32_t, kStepWords> level = {};
  const auto move = [&](double rest, int64_t sign) {
    std::array<int64_t, kStepWords> digits = {};
    for (int64_t& digit : digits) {
      rest = Mul(rest, 0x1p32);
      digit = static_cast<int64_t>(rest);
      rest -= Floor(rest);
    }
    int64_t carry = 0;
    for (int i = kStepWords - 1; i >= 0; --i, carry >>= 32) {
      carry += level[i] + sign * digits[i];
      level[i] = static_cast<uint32_t>(carry);
    }
    return level;
  };
  size_t count = weights.size() - 1;
  while (share(count) < 0x1p-160) --count;
  std::vector<std::array<uint32_t, kStepWords>> steps(count);
  for (size_t i = 0; i < top; ++i) steps[i] = move(share(i), 1);
  level = {};
  for (size_t i = count; i > top; --i) steps[i - 1] = move(share(i), -1);
  return steps;
}

// The guide and then the steps. A cell of the guide has the rest of its step's first word in its
// high bits, and the number of steps before it in the others: all ones if it has several steps.
inline std::vector<uint32_t> GuideAndSteps(std::span<const std::array<uint32_t, kStepWords>> steps,
                                           int bits) {
  const uint32_t mask = (1u << bits) - 1;
  std::vector<uint32_t> cells(mask + 1);
  cells.reserve(cells.size() + kStepWords * steps.size());
  for (uint32_t cell = 0, end = 0; cell <= mask; ++cell) {
    const uint32_t before = end;
    while (end < steps.size() && steps[end][0] >> (32 - bits) == cell) ++end;
    cells[cell] =
        end > before + 1 ? mask : (end == before ? ~mask : steps[before][0] << bits) | before;
  }
  for (const auto& step : steps) cells.insert(cells.end(), step.begin(), step.end());
  return cells;
}
#endif

template <typename T>
struct InverseTable {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kLongCells;
  static constexpr int kCost = 4;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using W = typename Words::Word;
    const uint32_t mask = (1u << bits) - 1;
    const W word = words.Next();
    const W cell = tables.Cell(cells, word >> (32 - bits));
    const W before = cell & mask;
    const W rest = word << bits | before;
    return {BitCast<T>(Convert<UintOf<T>>(Select(rest > cell, before + 1u, before)) +
                       static_cast<UintOf<T>>(first)),
            Both(Holds(rest != cell), Holds(before < W(mask)))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    // The steps from `low` to before `high` begin with the words so far.
    uint32_t low = 0;
    uint32_t high = steps;
    for (int place = 0; place < kStepWords && low < high; ++place) {
      const uint64_t word = words.Next();
      low = FirstReaching(word, place, low, high);
      high = FirstReaching(word + 1, place, low, high);
    }
    return static_cast<T>(first + high);
  }

  VARIATE_INLINE size_t cell_count() const {
    return (size_t{1} << bits) + size_t{steps} * kStepWords;
  }

#ifndef __CUDACC_RTC__
  // Builds the table in `storage`, for the values from `first` on. There are under 2^28 weights,
  // all finite, none below 0 and one above. A weight under 2^-160 of their sum counts as 0.
  static InverseTable Build(std::span<const double> weights, int64_t first,
                            std::vector<uint32_t>& storage) {
    const auto steps = StepsBetween(weights);
    // Up to 16 cells a step, while the guide stays within the caches.
    const auto needed = static_cast<int>(std::bit_width(steps.size() + 1));
    const int bits = std::max(needed, std::clamp(needed + 4, 11, 21));
    storage = GuideAndSteps(steps, bits);
    return {storage.data(), first, static_cast<uint32_t>(steps.size()), bits};
  }
#endif

  const uint32_t* cells;
  int64_t first;
  uint32_t steps;
  // The guide has 2^bits cells.
  int bits;

 private:
  // The first step from `low` to before `high` whose word at `place` is at least `word`, or `high`.
  VARIATE_INLINE uint32_t FirstReaching(uint64_t word, int place, uint32_t low,
                                        uint32_t high) const {
    const uint32_t* words = cells + (size_t{1} << bits) + place;
    // The first step is the usual answer to a second search.
    for (uint32_t middle = low; low < high; middle = (low + high) / 2) {
      if (words[size_t{middle} * kStepWords] < word) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_INVERSE_TABLE_H_
