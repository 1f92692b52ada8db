// The partial state of a reduction, and how two neighbouring states combine.
#ifndef VARIATE_REDUCERS_SUMMARY_H_
#define VARIATE_REDUCERS_SUMMARY_H_

#include "variate/portability.h"

namespace variate {

// A reduction is a binary tree over tiles, counted from its first sample. Within a tile, sample i
// belongs to column i % kTileColumns. A column is added up in order, and the columns pairwise.
inline constexpr int kTileColumns = 128;
inline constexpr int kTileRows = 64;
inline constexpr int kTileSize = kTileColumns * kTileRows;

// Plain data that describes a run of values. The default describes no values.
struct Summary {
  uint64_t count = 0;
  // The sum of real values.
  double sum = 0;
  // The exact sum of integer values, in 128-bit two's complement.
  uint64_t integer_sum_low = 0;
  uint64_t integer_sum_high = 0;
  // The mean is pivot + deviations / count, which keeps its digits when the spread is small.
  double pivot = 0;
  double deviations = 0;
  // The sum of squared distances from the mean.
  double squares = 0;
  // The extremes, as `OrderKey`s.
  uint64_t min_key = ~uint64_t{0};
  uint64_t max_key = 0;
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_SUMMARY_H_
