// The part of a reduction's `State` that the common statistics need.
#ifndef VARIATE_REDUCERS_SUMMARY_H_
#define VARIATE_REDUCERS_SUMMARY_H_

#include "variate/math/lanes.h"

namespace variate {

// A reduction is a binary tree over tiles, counted from its first sample. Within a tile, sample i
// belongs to column i % kTileColumns. A column is added up in order. Then column c + 64 is added to
// column c, column c + 32 to that, and so on: an order that a rotation of the columns leaves alone,
// so a GPU can reduce from any offset without moving values between threads.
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

// How far the mean of `right` lies above that of `left`.
VARIATE_INLINE double MeanGap(const Summary& left, const Summary& right) {
  return (right.pivot - left.pivot) + (right.deviations / static_cast<double>(right.count) -
                                       left.deviations / static_cast<double>(left.count));
}

// The summary of `left` followed by `right`: Chan, Golub and LeVeque, "Updating formulae and a
// pairwise algorithm for computing sample variances" (1979).
VARIATE_INLINE Summary Merge(const Summary& left, const Summary& right) {
  if (right.count == 0) return left;
  if (left.count == 0) return right;
  const auto left_count = static_cast<double>(left.count);
  const auto right_count = static_cast<double>(right.count);
  const double pivot_gap = right.pivot - left.pivot;
  const double mean_gap = MeanGap(left, right);
  const double weight = Mul(left_count, right_count) / (left_count + right_count);
  const uint64_t integer_sum_low = left.integer_sum_low + right.integer_sum_low;
  return {left.count + right.count,
          left.sum + right.sum,
          integer_sum_low,
          left.integer_sum_high + right.integer_sum_high + (integer_sum_low < left.integer_sum_low),
          left.pivot,
          Fma(pivot_gap, right_count, left.deviations + right.deviations),
          Fma(Mul(mean_gap, weight), mean_gap, left.squares + right.squares),
          Min(left.min_key, right.min_key),
          Max(left.max_key, right.max_key)};
}

}  // namespace variate

#endif  // VARIATE_REDUCERS_SUMMARY_H_
