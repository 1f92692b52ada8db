#include "client/exact/partition.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "variate/reducers/extremes.h"

namespace variate::exact {
namespace {

// More than the error of any distribution function.
constexpr long double kSlack = 1e-6;

struct Edge {
  uint64_t key;
  long double below;
};

long double ValueOf(uint64_t key, Dtype dtype) {
  return VisitDtype(dtype, [&]<typename T>(T) -> long double {
    return FromOrderKey<T>(static_cast<UintOf<T>>(key));
  });
}

}  // namespace

Partition::Partition(const Below& below, Dtype dtype, long double widest, long double narrowest,
                     bool joins_ends)
    : dtype_(dtype) {
  const auto too_wide = [&](const Edge& low, const Edge& high) {
    const long double beyond = std::min(low.below, 1 - high.below);
    return high.below - low.below > std::clamp(beyond, narrowest, widest);
  };
  const auto cuts_off_an_end = [&](const Edge& edge) {
    return joins_ends && edge.below > 0 && edge.below < 1 &&
           (below(ValueOf(edge.key - 1, dtype)) == 0 || below(ValueOf(edge.key + 1, dtype)) == 1);
  };
  // Halves the keys' range from left to right. `ahead` has the ends of the ranges that are left.
  Edge reached = {};
  std::vector<Edge> ahead;
  VisitDtype(dtype, [&]<typename T>(T) {
    reached.key = OrderKey(std::numeric_limits<T>::lowest());
    ahead.push_back({OrderKey(std::numeric_limits<T>::max()), 1});
  });
  Edge start = reached;
  const auto close = [&](const Edge& end) {
    starts_.push_back(start.key);
    probabilities_.push_back(end.below - start.below);
    start = end;
  };
  while (!ahead.empty()) {
    const Edge next = ahead.back();
    if (next.key - reached.key > 1 && too_wide(reached, next)) {
      const uint64_t middle = reached.key + (next.key - reached.key) / 2;
      const long double level = below(ValueOf(middle, dtype));
      known_ &= level >= reached.below - kSlack && level <= next.below + kSlack;
      ahead.push_back({middle, std::fmin(std::fmax(level, reached.below), next.below)});
      continue;
    }
    if (start.key != reached.key && too_wide(start, next) && !cuts_off_an_end(reached))
      close(reached);
    reached = next;
    ahead.pop_back();
  }
  close(reached);
}

long double Partition::Quantile(long double level) const {
  size_t bin = 0;
  while (bin + 1 < starts_.size() && level >= probabilities_[bin]) level -= probabilities_[bin++];
  return ValueOf(starts_[bin], dtype_);
}

std::vector<uint32_t> Partition::BinsOf(std::span<const std::byte> values) const {
  std::vector<uint32_t> bins(values.size() / SizeOf(dtype_));
  VisitDtype(dtype_, [&]<typename T>(T value) {
    const std::byte* next = values.data();
    const uint64_t* starts = starts_.data();
    const size_t count = starts_.size();
    for (uint32_t& bin : bins) {
      std::memcpy(&value, next, sizeof(T));
      next += sizeof(T);
      // Adding zero turns -0 into 0.
      const uint64_t key = OrderKey<T>(value + 0);
      // std::upper_bound would branch, and the values are random.
      size_t found = 0;
      for (size_t left = count; left > 1; left -= left / 2) {
        found += left / 2 & -size_t{starts[found + left / 2] <= key};
      }
      bin = static_cast<uint32_t>(found);
    }
  });
  return bins;
}

}  // namespace variate::exact
