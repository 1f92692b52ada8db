// All the continuous distributions.
#ifndef VARIATE_CONTINUOUS_H_
#define VARIATE_CONTINUOUS_H_

#include "variate/distributions/beta.h"
#include "variate/distributions/chisquare.h"
#include "variate/distributions/erlang.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/f.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/gumbel.h"
#include "variate/distributions/laplace.h"
#include "variate/distributions/logistic.h"
#include "variate/distributions/lognormal.h"
#include "variate/distributions/noncentral_chisquare.h"
#include "variate/distributions/noncentral_f.h"
#include "variate/distributions/normal.h"
#include "variate/distributions/pareto.h"
#include "variate/distributions/power.h"
#include "variate/distributions/random.h"
#include "variate/distributions/rayleigh.h"
#include "variate/distributions/standard_cauchy.h"
#include "variate/distributions/standard_exponential.h"
#include "variate/distributions/standard_gamma.h"
#include "variate/distributions/standard_normal.h"
#include "variate/distributions/standard_t.h"
#include "variate/distributions/triangular.h"
#include "variate/distributions/truncated_normal.h"
#include "variate/distributions/uniform.h"
#include "variate/distributions/vonmises.h"
#include "variate/distributions/wald.h"
#include "variate/distributions/weibull.h"

#endif  // VARIATE_CONTINUOUS_H_
