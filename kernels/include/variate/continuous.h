// All the continuous distributions.
#ifndef VARIATE_CONTINUOUS_H_
#define VARIATE_CONTINUOUS_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/lognormal.h"
#include "variate/distributions/normal.h"
#include "variate/distributions/uniform.h"

#endif  // VARIATE_CONTINUOUS_H_
