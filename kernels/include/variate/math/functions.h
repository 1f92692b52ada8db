// All of the portable math. Each function has the same bits on every device, except that a NaN
// result may be any NaN.
#ifndef VARIATE_MATH_FUNCTIONS_H_
#define VARIATE_MATH_FUNCTIONS_H_

#include "variate/math/erf.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/fmod.h"
#include "variate/math/hyperbolic.h"
#include "variate/math/hypot.h"
#include "variate/math/inverse_trigonometric.h"
#include "variate/math/lanes.h"
#include "variate/math/lgamma.h"
#include "variate/math/log.h"
#include "variate/math/logarithms.h"
#include "variate/math/pow.h"
#include "variate/math/sincos.h"
#include "variate/math/trigonometric.h"

#endif  // VARIATE_MATH_FUNCTIONS_H_
