// Sources, each with its true distribution from an independent library.
#ifndef VARIATE_TESTS_STATISTICAL_ORACLES_H_
#define VARIATE_TESTS_STATISTICAL_ORACLES_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/job/job.h"

namespace variate {

struct Oracle {
  std::string name;
  DistributionSource source;
  // A source whose parameters are off by about 2% of the distribution's spread.
  DistributionSource slightly_wrong;
  // P(X < x), in real arithmetic.
  std::function<long double(long double x)> below;
};

// Every sampler, in each dtype, at both ends of its range and on both sides of each switch.
std::vector<Oracle> Oracles();

// The chance that a right sampler's counts lie this far from their expectations, or farther.
// Neighbouring bins are pooled until each expects 50.
double ChiSquareTail(std::span<const uint64_t> counts, std::span<const long double> probabilities);

}  // namespace variate

#endif  // VARIATE_TESTS_STATISTICAL_ORACLES_H_
