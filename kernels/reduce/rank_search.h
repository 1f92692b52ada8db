// Finds the value of one rank by narrowing a window of keys, a pass at a time.
#ifndef VARIATE_KERNELS_REDUCE_RANK_SEARCH_H_
#define VARIATE_KERNELS_REDUCE_RANK_SEARCH_H_

#include <cstdint>
#include <span>

#include "variate/reducers/window.h"

namespace variate {

struct RankSearch {
  // Adds what a part of the values gave for a window to the words of the whole.
  static void Accumulate(std::span<const uint64_t> part, std::span<uint64_t> whole);

  Window window() const;
  // `words` are what all the values gave for `window()`.
  void Narrow(std::span<const uint64_t> words);

  uint32_t field = 0;
  // Within the field.
  uint32_t column = 0;
  uint64_t rank = 0;
  // The greatest key that the values' type has.
  uint64_t top = 0;
  // The keys to look among. A wrong guess costs one pass.
  uint64_t low = 0;
  uint64_t high = top;

  // The key of the rank is then `low`, and that of the next rank, if there is one, `high`.
  bool done = false;
  // It is also done, and has no key.
  bool met_nan = false;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_RANK_SEARCH_H_
