// Pearson's test of counts against their probabilities.
#ifndef VARIATE_CLIENT_EXACT_CHI_SQUARE_H_
#define VARIATE_CLIENT_EXACT_CHI_SQUARE_H_

#include <cstdint>
#include <span>

namespace variate::exact {

struct ChiSquare {
  double statistic = 0;
  int degrees = 0;
  // The chance that right counts lie this far from their expectations, or farther.
  double tail = 1;
};

// Neighbouring bins are pooled until each expects 50.
ChiSquare TestCounts(std::span<const uint64_t> counts, std::span<const long double> probabilities);

}  // namespace variate::exact

#endif  // VARIATE_CLIENT_EXACT_CHI_SQUARE_H_
