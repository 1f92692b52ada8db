// The whole header library, for C++, CUDA and NVRTC. docs/header-library.md shows its use.
#ifndef VARIATE_VARIATE_H_
#define VARIATE_VARIATE_H_

#include "variate/address.h"
#include "variate/distributions/bits.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/integers.h"
#include "variate/distributions/lognormal.h"
#include "variate/distributions/normal.h"
#include "variate/distributions/poisson.h"
#include "variate/distributions/uniform.h"
#include "variate/draws.h"
#include "variate/math/functions.h"

#endif  // VARIATE_VARIATE_H_
