// All the discrete distributions.
#ifndef VARIATE_DISCRETE_H_
#define VARIATE_DISCRETE_H_

#include "variate/distributions/bernoulli.h"
#include "variate/distributions/binomial.h"
#include "variate/distributions/bits.h"
#include "variate/distributions/geometric.h"
#include "variate/distributions/hypergeometric.h"
#include "variate/distributions/integers.h"
#include "variate/distributions/logseries.h"
#include "variate/distributions/negative_binomial.h"
#include "variate/distributions/poisson.h"
#include "variate/distributions/zipf.h"

#endif  // VARIATE_DISCRETE_H_
