// All the discrete distributions.
#ifndef VARIATE_DISCRETE_H_
#define VARIATE_DISCRETE_H_

#include "variate/distributions/bits.h"
#include "variate/distributions/integers.h"
#include "variate/distributions/poisson.h"

#endif  // VARIATE_DISCRETE_H_
