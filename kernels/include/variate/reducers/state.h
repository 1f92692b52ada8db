// The partial state of any reduction, and how two neighbouring states combine.
#ifndef VARIATE_REDUCERS_STATE_H_
#define VARIATE_REDUCERS_STATE_H_

#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"
#include "variate/reducers/statistic.h"
#include "variate/reducers/summary.h"

namespace variate {

// The product fraction * 2^exponent, which neither overflows nor underflows on the way.
struct ScaledProduct {
  // The fraction is 0, infinite, NaN, or from 1 up to 2 in size.
  VARIATE_INLINE static ScaledProduct Of(double x) {
    if (!(Abs(x) > 0 && Abs(x) < Format<double>::kInfinity)) return {x, 0};
    const bool tiny = Abs(x) < Format<double>::kMinNormal;
    const auto bits = BitCast<uint64_t>(tiny ? Mul(x, 0x1p64) : x);
    const auto biased = static_cast<int32_t>(bits >> 52 & 0x7FF);
    const uint64_t kept = bits & (Format<double>::kSignBit | Format<double>::kFractionMask);
    return {BitCast<double>(kept | BitCast<uint64_t>(1.0)),
            static_cast<double>(biased - Format<double>::kBias - (tiny ? 64 : 0))};
  }

  VARIATE_INLINE void Merge(const ScaledProduct& other) {
    const double product = Mul(fraction, other.fraction);
    const bool carries = Abs(product) >= 2;
    fraction = carries ? Mul(product, 0.5) : product;
    exponent = exponent + other.exponent + carries;
  }

  VARIATE_INLINE double Value() const {
    return TimesPowerOfTwo(fraction, WithinReach(exponent, 1200.0));
  }

  double fraction = 1;
  double exponent = 0;
};

// The sum of exponentials scaled * exp(largest).
struct LogSum {
  VARIATE_INLINE void Merge(const LogSum& other) {
    const LogSum high = other.largest > largest ? other : *this;
    const LogSum low = other.largest > largest ? *this : other;
    const double factor = low.largest == high.largest ? 1 : Exp(low.largest - high.largest);
    *this = {high.largest, Fma(low.scaled, factor, high.scaled)};
  }

  VARIATE_INLINE double Value() const { return largest + Log(scaled); }

  double largest = -Format<double>::kInfinity;
  double scaled = 0;
};

// Where the least key first occurs.
template <typename K, typename Place>
struct FirstLeast {
  VARIATE_INLINE void Merge(const FirstLeast& other) {
    if (other.key < key || (other.key == key && other.place < place)) *this = other;
  }

  K key = ~K{0};
  Place place = ~Place{0};
};

// Plain data that describes a run of values. Parts that no statistic needs are meaningless.
struct State : Summary {
  // The sums of the third and fourth powers of the distances from the mean.
  double cubes = 0;
  double fourths = 0;
  // The maximum's keys are complemented. A NaN has the key 0 in both.
  FirstLeast<uint64_t, uint64_t> first_min = {};
  FirstLeast<uint64_t, uint64_t> first_max = {};
  ScaledProduct product = {};
  LogSum log_sum = {};
  uint64_t nonzero = 0;
  // Of the values in a tail.
  double tail_sum = 0;
  uint64_t tail_count = 0;
  // For a covariance: the mean of the other values, as a `Summary` keeps it, and the sum of the
  // products of both distances from the mean.
  double other_pivot = 0;
  double other_deviations = 0;
  double cross = 0;
};

// The state of `left` followed by `right`. The moments follow Pébay, "Formulas for robust, one-pass
// parallel computation of covariances and arbitrary-order statistical moments" (2008).
VARIATE_INLINE State Merge(const State& left, const State& right, uint32_t needs = ~0u) {
  if (right.count == 0) return left;
  if (left.count == 0) return right;
  State both = {Merge(static_cast<const Summary&>(left), static_cast<const Summary&>(right))};
  if (!(needs & kNeedSquares)) both.pivot = both.deviations = both.squares = 0;
  const auto left_count = static_cast<double>(left.count);
  const auto right_count = static_cast<double>(right.count);
  const double a = left_count / (left_count + right_count);
  const double b = right_count / (left_count + right_count);
  const double weight = Mul(a, right_count);
  const double gap = MeanGap(left, right);
  if (needs & kNeedPowers) {
    both.cubes =
        Horner(gap, left.cubes + right.cubes,
               Mul(3.0, Fma(a, right.squares, -Mul(b, left.squares))), 0.0, Mul(weight, a - b));
    both.fourths = Horner(gap, left.fourths + right.fourths,
                          Mul(4.0, Fma(a, right.cubes, -Mul(b, left.cubes))),
                          Mul(6.0, Fma(Mul(a, a), right.squares, Mul(Mul(b, b), left.squares))),
                          0.0, Mul(weight, Fma(a, a - b, Mul(b, b))));
  }
  if (needs & kNeedPlaces) {
    both.first_min = left.first_min;
    both.first_min.Merge({right.first_min.key, left.count + right.first_min.place});
    both.first_max = left.first_max;
    both.first_max.Merge({right.first_max.key, left.count + right.first_max.place});
  }
  if (needs & kNeedProduct) (both.product = left.product).Merge(right.product);
  if (needs & kNeedLogSum) (both.log_sum = left.log_sum).Merge(right.log_sum);
  if (needs & kNeedNonzero) both.nonzero = left.nonzero + right.nonzero;
  if (needs & kNeedTail) {
    both.tail_sum = left.tail_sum + right.tail_sum;
    both.tail_count = left.tail_count + right.tail_count;
  }
  if (needs & kNeedCross) {
    const Summary others[] = {
        {.count = left.count, .pivot = left.other_pivot, .deviations = left.other_deviations},
        {.count = right.count, .pivot = right.other_pivot, .deviations = right.other_deviations}};
    both.other_pivot = left.other_pivot;
    both.other_deviations = Merge(others[0], others[1]).deviations;
    both.cross = Fma(Mul(gap, MeanGap(others[0], others[1])), weight, left.cross + right.cross);
  }
  return both;
}

}  // namespace variate

#endif  // VARIATE_REDUCERS_STATE_H_
