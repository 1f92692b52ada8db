// The exact probabilities of a distribution that a request names.
#ifndef VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
#define VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_

#include "absl/status/status.h"
#include "client/exact/probability.h"
#include "variate/dtype.h"
#include "variate/v1/distributions.pb.h"

namespace variate::cli {

// Refuses numbers that the server would, for a distribution that no server is asked about.
absl::Status CheckRanges(const v1::Distribution& distribution);

// Of values rounded to the dtype, for parameters in their ranges. It gives NaN for a
// distribution that it lacks.
exact::Below ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
