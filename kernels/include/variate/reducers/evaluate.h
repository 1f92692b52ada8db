// Turns a `State`, or the values around a rank, into a statistic.
#ifndef VARIATE_REDUCERS_EVALUATE_H_
#define VARIATE_REDUCERS_EVALUATE_H_

#include "variate/reducers/extremes.h"
#include "variate/reducers/state.h"

namespace variate {

VARIATE_INLINE uint64_t CanonicalBits(double x) {
  return x == x ? BitCast<uint64_t>(x) : Format<double>::kNanBits;
}

// Whether `Evaluate` gives an integer for values of type T. It is unsigned only if it is a sum or
// an extreme of unsigned values.
template <typename T>
VARIATE_INLINE constexpr bool IsExact(Statistic statistic) {
  return statistic == Statistic::kArgmin || statistic == Statistic::kArgmax ||
         statistic == Statistic::kCountNonzero ||
         (Integer<T> && (statistic == Statistic::kSum || statistic == Statistic::kMin ||
                         statistic == Statistic::kMax));
}

// Whether the sum is more than `Evaluate` can give.
template <typename T>
VARIATE_INLINE bool SumOverflows(const Summary& summary) {
  const uint64_t extension = Signed<T> ? 0 - (summary.integer_sum_low >> 63) : 0;
  return Integer<T> && summary.integer_sum_high != extension;
}

template <typename T>
VARIATE_INLINE double RealSum(const Summary& summary) {
  if (Real<T>) return summary.sum;
  const bool negative = summary.integer_sum_high >> 63;
  const uint64_t low = negative ? 0 - summary.integer_sum_low : summary.integer_sum_low;
  const uint64_t high =
      negative ? ~summary.integer_sum_high + (low == 0) : summary.integer_sum_high;
  const double size = Fma(static_cast<double>(high), 0x1p64, static_cast<double>(low));
  return negative ? -size : size;
}

// A sum of squares or products over the degrees of freedom. As in NumPy, an infinite value makes
// it NaN.
VARIATE_INLINE double PerDegree(double sum, const Summary& summary, uint32_t ddof) {
  const auto degrees = static_cast<double>(summary.count > ddof ? summary.count - ddof : 0);
  return (sum + (summary.deviations - summary.deviations)) / degrees;
}

// The bits of a float64, or of a 64-bit integer if `IsExact`. A tail mean needs the state of its
// own pass, and a quantile has none.
template <typename T>
VARIATE_INLINE uint64_t Evaluate(Statistic statistic, const State& state, uint32_t ddof) {
  const auto count = static_cast<double>(state.count);
  switch (statistic) {
    case Statistic::kSum:
      return Real<T> ? CanonicalBits(state.sum) : state.integer_sum_low;
    case Statistic::kMean:
      return CanonicalBits(RealSum<T>(state) / count);
    case Statistic::kVariance:
      return CanonicalBits(PerDegree(state.squares, state, ddof));
    case Statistic::kStandardDeviation:
      return CanonicalBits(Sqrt(PerDegree(state.squares, state, ddof)));
    case Statistic::kStandardError:
      return CanonicalBits(Sqrt(PerDegree(state.squares, state, 1) / count));
    case Statistic::kMin:
    case Statistic::kMax: {
      const T min = FromOrderKey<T>(static_cast<UintOf<T>>(state.min_key));
      const T max = FromOrderKey<T>(static_cast<UintOf<T>>(state.max_key));
      const T extreme = statistic == Statistic::kMin ? min : max;
      if constexpr (Real<T>) {
        return min == min && max == max ? CanonicalBits(extreme) : Format<double>::kNanBits;
      } else {
        return static_cast<uint64_t>(extreme);
      }
    }
    case Statistic::kProduct:
      return CanonicalBits(state.product.Value());
    case Statistic::kArgmin:
      return state.first_min.place;
    case Statistic::kArgmax:
      return state.first_max.place;
    case Statistic::kCountNonzero:
      return state.nonzero;
    case Statistic::kSkewness:
      return CanonicalBits(state.cubes / state.squares / Sqrt(state.squares / count));
    case Statistic::kKurtosis:
      return CanonicalBits(state.fourths / state.squares / (state.squares / count) - 3);
    case Statistic::kLogSumExp:
      return CanonicalBits(state.log_sum.Value());
    default:
      return CanonicalBits(state.tail_sum / static_cast<double>(state.tail_count));
  }
}

// A quantile by NumPy's default method: between the sorted values at `rank` and after it.
struct Quantile {
  // `count` is above 0.
  VARIATE_INLINE Quantile(double probability, uint64_t count) {
    const double place = Mul(static_cast<double>(count - 1), probability);
    rank = Min(static_cast<uint64_t>(place), count - 1);
    fraction = rank + 1 < count ? place - Floor(place) : 0;
  }

  VARIATE_INLINE double Between(double low, double high) const {
    const double gap = high - low;
    if (fraction == 0 || low == high) return low;
    if (gap == Format<double>::kInfinity) return Mul(low, 1 - fraction) + Mul(high, fraction);
    return fraction < 0.5 ? low + Mul(gap, fraction) : high - Mul(gap, 1 - fraction);
  }

  uint64_t rank;
  double fraction;
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_EVALUATE_H_
