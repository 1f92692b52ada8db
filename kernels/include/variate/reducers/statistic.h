// The statistics, and what each needs to have been added up.
#ifndef VARIATE_REDUCERS_STATISTIC_H_
#define VARIATE_REDUCERS_STATISTIC_H_

#include "variate/portability.h"

namespace variate {

// The numbers equal those of the API.
enum class Statistic : uint32_t {
  kSum = 1,
  kMean,
  kVariance,
  kMin,
  kMax,
  kStandardError,
  kProduct,
  kArgmin,
  kArgmax,
  kCountNonzero,
  kStandardDeviation,
  kSkewness,
  kKurtosis,
  kLogSumExp,
  kQuantile,
  kLowerTailMean,
  kUpperTailMean,
};

inline constexpr uint32_t kStatisticsEnd = static_cast<uint32_t>(Statistic::kUpperTailMean) + 1;

// The parts of a `State`, as bits.
enum Need : uint32_t {
  kNeedSum = 1 << 0,
  kNeedSquares = 1 << 1,
  kNeedExtremes = 1 << 2,
  kNeedPlaces = 1 << 3,
  kNeedPowers = 1 << 4,
  kNeedProduct = 1 << 5,
  kNeedLogSum = 1 << 6,
  kNeedNonzero = 1 << 7,
  kNeedTail = 1 << 8,
  kNeedCross = 1 << 9,
};

// Those that a `Summary` meets.
inline constexpr uint32_t kSummaryNeeds = kNeedSum | kNeedSquares | kNeedExtremes;

// Whether it takes a probability, and passes of its own.
VARIATE_INLINE constexpr bool IsByRank(Statistic statistic) {
  return statistic >= Statistic::kQuantile;
}

VARIATE_INLINE constexpr uint32_t NeedsOf(Statistic statistic) {
  switch (statistic) {
    case Statistic::kSum:
    case Statistic::kMean:
      return kNeedSum;
    case Statistic::kVariance:
    case Statistic::kStandardError:
    case Statistic::kStandardDeviation:
      return kNeedSum | kNeedSquares;
    case Statistic::kMin:
    case Statistic::kMax:
      return kNeedExtremes;
    case Statistic::kProduct:
      return kNeedProduct;
    case Statistic::kArgmin:
    case Statistic::kArgmax:
      return kNeedPlaces;
    case Statistic::kCountNonzero:
      return kNeedNonzero;
    case Statistic::kSkewness:
    case Statistic::kKurtosis:
      return kNeedSum | kNeedSquares | kNeedPowers;
    case Statistic::kLogSumExp:
      return kNeedLogSum;
    default:
      return kNeedTail;
  }
}

}  // namespace variate

#endif  // VARIATE_REDUCERS_STATISTIC_H_
