// The exact probabilities that a plot marks.
#ifndef VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
#define VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_

#include <functional>

#include "variate/dtype.h"
#include "variate/v1/distributions.pb.h"

namespace variate::cli {

// The probability of a value below x, or NaN where it cannot be computed.
using ProbabilityBelow = std::function<double(double x)>;

// For parameters that the server has accepted. It gives NaN for a distribution that it lacks.
ProbabilityBelow ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
