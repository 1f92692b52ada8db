// The continuous distributions by name.
#ifndef VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_
#define VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_

#include <tuple>

#include "kernels/job/family.h"
#include "variate/continuous.h"

namespace variate {

inline constexpr std::tuple kContinuousFamilies = {
    Family<Exponential, 1, double, float>{"exponential", {{{"scale", 1}}}},
    Family<Gamma, 2, double, float>{"gamma", {{{"shape"}, {"scale", 1}}}},
    Family<Lognormal, 2, double, float>{"lognormal", {{{"mean", 0}, {"sigma", 1}}}},
    Family<Normal, 2, double, float>{"normal", {{{"loc", 0}, {"scale", 1}}}},
    Family<Uniform, 2, double, float>{"uniform", {{{"low", 0}, {"high", 1}}}},
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_
