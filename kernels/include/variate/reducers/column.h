// The sums over one column of a tile, and the summary that a tile makes of them.
#ifndef VARIATE_REDUCERS_COLUMN_H_
#define VARIATE_REDUCERS_COLUMN_H_

#include "variate/math/lanes.h"
#include "variate/reducers/extremes.h"
#include "variate/reducers/summary.h"

namespace variate {

// Which parts of a `Summary` to compute. The others keep their defaults, or are meaningless.
struct Wanted {
  bool sums = false;
  bool extremes = false;
};

// What a tile measures deviations from: its first value.
template <typename T>
VARIATE_INLINE double PivotFor(T first) {
  const auto pivot = static_cast<double>(first);
  return Abs(pivot) < Format<double>::kInfinity ? pivot : 0;
}

// T is the values' type, and D a double or a vector of them. A 64-bit integer is added as two
// halves, whose sums over a tile are exact in a double.
template <typename T, typename D = double>
struct Column {
  static constexpr bool kHalves = Integer<T> && sizeof(T) == 8;
  // Narrow values that lie close together have an exact sum, which gives the deviations' too.
  static constexpr bool kAddsDeviations = sizeof(T) == 8;

  // A 64-bit integer is not rounded before the subtraction.
  VARIATE_INLINE static D Deviation(Like<T, D> x, double pivot) {
    if constexpr (kHalves) {
      return Fma(High(x), D(0x1p32), D(-pivot)) + Low(x);
    } else {
      return Convert<double>(x) - pivot;
    }
  }

  VARIATE_INLINE void Add(Like<T, D> x, double pivot) {
    if constexpr (kHalves) {
      sum = sum + Low(x);
      high_sum = high_sum + High(x);
    } else {
      sum = sum + Convert<double>(x);
    }
    const D deviation = Deviation(x, pivot);
    if constexpr (kAddsDeviations) deviations = deviations + deviation;
    squares = Fma(deviation, deviation, squares);
  }

  VARIATE_INLINE void Merge(const Column& other) {
    sum = sum + other.sum;
    if constexpr (kHalves) high_sum = high_sum + other.high_sum;
    if constexpr (kAddsDeviations) deviations = deviations + other.deviations;
    squares = squares + other.squares;
  }

  VARIATE_INLINE static D Low(Like<T, D> x) {
    return Convert<double>(Convert<uint32_t>(BitCast<uint64_t>(x)));
  }
  VARIATE_INLINE static D High(Like<T, D> x) {
    using Half = Either<Signed<T>, int32_t, uint32_t>;
    return Convert<double>(BitCast<Half>(Convert<uint32_t>(BitCast<uint64_t>(x) >> 32)));
  }

  D sum = D(0.0);
  D high_sum = D(0.0);
  D deviations = D(0.0);
  D squares = D(0.0);
};

// `total` is all the tile's columns, merged. `count` is above 0.
template <typename T>
VARIATE_INLINE Summary SummariseTile(uint32_t count, double pivot, const Column<T>& total,
                                     const Extremes<UintOf<T>>& extremes) {
  const double deviations =
      total.kAddsDeviations ? total.deviations : Fma(-pivot, static_cast<double>(count), total.sum);
  Summary summary = {.count = count,
                     .pivot = pivot,
                     .deviations = deviations,
                     .squares = total.squares,
                     .min_key = extremes.min_key,
                     .max_key = extremes.max_key};
  if (total.squares < Format<double>::kInfinity) {
    summary.squares = Max(Fma(deviations / count, -deviations, total.squares), 0.0);
  }
  if constexpr (Real<T>) {
    summary.sum = total.sum;
  } else {
    // Exact: the low sum's upper part moves to the high sum, which leaves it 32 bits.
    const auto low = static_cast<int64_t>(total.sum);
    const int64_t high = static_cast<int64_t>(total.high_sum) + (low >> 32);
    summary.integer_sum_low = static_cast<uint64_t>(high) << 32 | static_cast<uint32_t>(low);
    summary.integer_sum_high = static_cast<uint64_t>(high >> 32);
  }
  return summary;
}

}  // namespace variate

#endif  // VARIATE_REDUCERS_COLUMN_H_
