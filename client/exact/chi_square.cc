#include "client/exact/chi_square.h"

#include <cmath>
#include <numeric>

#include "client/exact/special_functions.h"

namespace variate::exact {

ChiSquare TestCounts(std::span<const uint64_t> counts, std::span<const long double> probabilities) {
  constexpr long double kLeastExpected = 50;
  const auto total = static_cast<long double>(std::reduce(counts.begin(), counts.end()));
  long double statistic = 0;
  long double left = total;
  long double observed = 0;
  long double expected = 0;
  int degrees = -1;
  for (size_t i = 0; i < counts.size(); ++i) {
    observed += counts[i];
    expected += total * probabilities[i];
    left -= total * probabilities[i];
    if (i + 1 == counts.size() || (expected >= kLeastExpected && left >= kLeastExpected)) {
      statistic += std::pow(observed - expected, 2) / expected;
      observed = expected = 0;
      ++degrees;
    }
  }
  const long double tail = degrees > 0 ? 1 - GammaBelow(degrees / 2.0L, statistic / 2) : 1;
  return {static_cast<double>(statistic), degrees, static_cast<double>(tail)};
}

}  // namespace variate::exact
