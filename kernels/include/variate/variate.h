// The whole header library, for C++, CUDA and NVRTC. docs/header-library.md shows its use.
#ifndef VARIATE_VARIATE_H_
#define VARIATE_VARIATE_H_

#include "variate/address.h"
#include "variate/continuous.h"
#include "variate/discrete.h"
#include "variate/distributions/inverted.h"
#include "variate/draws.h"
#include "variate/math/functions.h"

#endif  // VARIATE_VARIATE_H_
