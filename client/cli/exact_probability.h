// The exact probabilities of a distribution that a request names.
#ifndef VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
#define VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_

#include "client/exact/probability.h"
#include "variate/dtype.h"
#include "variate/v1/distributions.pb.h"

namespace variate::cli {

// Of values rounded to the dtype, for parameters that the server has accepted. It gives NaN for a
// distribution that it lacks.
exact::Below ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_EXACT_PROBABILITY_H_
