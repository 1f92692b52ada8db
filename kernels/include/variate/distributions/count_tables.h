// What the distributions on the counts share: their limits, and their choice of tables.
#ifndef VARIATE_DISTRIBUTIONS_COUNT_TABLES_H_
#define VARIATE_DISTRIBUTIONS_COUNT_TABLES_H_

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <vector>
#endif

#include "variate/distributions/alias_table.h"
#include "variate/distributions/count_laws.h"
#include "variate/distributions/inverse_table.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/staircase.h"

namespace variate {

// Leaves the dtype room for the tail of a Poisson distribution with this rate.
template <typename T>
inline constexpr double kLargestMean = sizeof(T) == 4 ? 2.1e9 : 9.2e18;

// A double holds every number of items below 2^53, so no larger one can be trusted to be unrounded.
VARIATE_INLINE Refusal CheckItems(const char* parameter, double items) {
  if (items >= 0 && items < 0x1p53 && items == Floor(items)) return {};
  return {parameter, "be a whole number, at least 0 and below 2^53"};
}

// Whether T holds the values of a law of count_laws.h, none of which is above `highest`.
template <typename T, typename Law>
VARIATE_INLINE bool HoldsCounts(const Law& law, double highest) {
  return sizeof(T) == 8 || highest < 0x1p31 || law.mean() <= kLargestMean<T>;
}

// These keep a table of the distribution function to about 300,000 values: the variance of a law,
// and the mean of a geometric tail.
inline constexpr double kMostInvertedVariance = 1e8;
inline constexpr double kMostInvertedTail = 2500;

namespace samplers {

template <typename T>
using CountAliases = AliasTable<T, CountMass>;

template <typename T>
using CountSamplers = List<CountAliases<T>, Staircase<T>, InverseTable<T>>;

// The largest variances at which an alias table fits: of a law, and of any log-concave
// distribution.
inline constexpr double kMostAliasedLawVariance = 131072;
inline constexpr double kMostAliasedVariance = 65536;

#ifndef __CUDACC_RTC__
// `near` is within 2 of the mode, or so near that the probabilities are the same to 12 digits.
inline int64_t ModeOf(const CountMass& mass, double near) {
  const auto start = static_cast<int64_t>(near);
  int64_t mode = start;
  for (int64_t value = start - 2; value <= start + 2; ++value) {
    if (mass.Probability(value) > mass.Probability(mode)) mode = value;
  }
  return mode;
}

// Calls `use` with a sampler whose `cells` live only until it returns. `narrow` says that the
// distribution is log-concave and fits an alias table.
template <typename T>
auto WithCountTable(const CountMass& mass, double near_mode, bool narrow, auto use) {
  const int64_t mode = ModeOf(mass, near_mode);
  std::vector<uint32_t> cells;
  if (narrow && near_mode < 0x1p31) {
    return use(CountAliases<T>::Build(mass, static_cast<uint32_t>(mode), cells));
  }
  return use(Staircase<T>::Build(mass, mode, cells));
}

// The same for inversion. The table leaves out under 10^-43 of the distribution.
template <typename T>
auto WithInverseCountTable(const CountMass& mass, double near_mode, auto use) {
  const int64_t mode = ModeOf(mass, near_mode);
  const double least = Mul(mass.Probability(mode), 0x1p-160);
  std::vector<double> weights;
  const auto walk = [&](int64_t value, int step) {
    for (double weight = 0; (weight = mass.Probability(value)) > least; value += step) {
      weights.push_back(weight);
    }
    return value - step;
  };
  const int64_t first = walk(mode, -1);
  std::ranges::reverse(weights);
  walk(mode + 1, 1);
  std::vector<uint32_t> cells;
  return use(InverseTable<T>::Build(weights, first, cells));
}
#endif

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_COUNT_TABLES_H_
