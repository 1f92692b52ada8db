#include "kernels/reduce/rank_search.h"

#include <algorithm>
#include <bit>

namespace variate {

void RankSearch::Accumulate(std::span<const uint64_t> part, std::span<uint64_t> whole) {
  for (uint32_t i = 0; i < Window::kWords; ++i) whole[i] = Window::Join(i, whole[i], part[i]);
}

Window RankSearch::window() const {
  return {low, high, static_cast<uint32_t>(std::bit_width((high - low) / Window::kBins)), column};
}

void RankSearch::Narrow(std::span<const uint64_t> words) {
  const Window seen = window();
  done = met_nan = words[Window::kNans] > 0;
  uint64_t through = words[Window::kBelow];
  if (rank < through) {
    high = low - 1;
    low = 0;
    return;
  }
  uint64_t bin = 0;
  while (bin < Window::kBins && (through += words[bin]) <= rank) ++bin;
  if (bin == Window::kBins) {
    low = high + 1;
    high = top;
    return;
  }
  const uint64_t least = ~words[Window::kLeastInside];
  const uint64_t greatest = words[Window::kGreatestInside];
  low = std::max(least, seen.low + (bin << seen.shift));
  high = seen.low + std::min(greatest - seen.low, ((bin + 1) << seen.shift) - 1);
  done |= seen.shift == 0 || least == greatest;
  if (!done || rank + 1 < through) return;
  ++bin;
  while (bin < Window::kBins && words[bin] == 0) ++bin;
  high = bin < Window::kBins ? seen.low + bin : ~words[Window::kLeastAbove];
}

}  // namespace variate
