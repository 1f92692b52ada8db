// The continuous distributions by name.
#ifndef VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_
#define VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_

#include <tuple>

#include "kernels/job/family.h"
#include "variate/continuous.h"

namespace variate {

inline constexpr std::tuple kContinuousFamilies = {
    Family<Beta, 2, double, float>{"beta", {{{"a"}, {"b"}}}},
    Family<Chisquare, 1, double, float>{"chisquare", {{{"df"}}}},
    Family<Erlang, 2, double, float>{"erlang", {{{"shape"}, {"scale", 1}}}},
    Family<Exponential, 1, double, float>{"exponential", {{{"scale", 1}}}},
    Family<F, 2, double, float>{"f", {{{"dfnum"}, {"dfden"}}}},
    Family<Gamma, 2, double, float>{"gamma", {{{"shape"}, {"scale", 1}}}},
    Family<Gumbel, 2, double, float>{"gumbel", {{{"loc", 0}, {"scale", 1}}}},
    Family<Laplace, 2, double, float>{"laplace", {{{"loc", 0}, {"scale", 1}}}},
    Family<Logistic, 2, double, float>{"logistic", {{{"loc", 0}, {"scale", 1}}}},
    Family<Lognormal, 2, double, float>{"lognormal", {{{"mean", 0}, {"sigma", 1}}}},
    Family<NoncentralChisquare, 2, double, float>{"noncentral_chisquare", {{{"df"}, {"nonc"}}}},
    Family<NoncentralF, 3, double, float>{"noncentral_f", {{{"dfnum"}, {"dfden"}, {"nonc"}}}},
    Family<Normal, 2, double, float>{"normal", {{{"loc", 0}, {"scale", 1}}}},
    Family<Pareto, 1, double, float>{"pareto", {{{"a"}}}},
    Family<Power, 1, double, float>{"power", {{{"a"}}}},
    Family<Random, 0, double, float>{"random", {}},
    Family<Rayleigh, 1, double, float>{"rayleigh", {{{"scale", 1}}}},
    Family<StandardCauchy, 0, double, float>{"standard_cauchy", {}},
    Family<StandardExponential, 0, double, float>{"standard_exponential", {}},
    Family<StandardGamma, 1, double, float>{"standard_gamma", {{{"shape"}}}},
    Family<StandardNormal, 0, double, float>{"standard_normal", {}},
    Family<StandardT, 1, double, float>{"standard_t", {{{"df"}}}},
    Family<Triangular, 3, double, float>{"triangular", {{{"left"}, {"mode"}, {"right"}}}},
    Family<TruncatedNormal, 4, double, float>{"truncated_normal",
                                              {{{"loc", 0},
                                                {"scale", 1},
                                                {"lower", -Format<double>::kInfinity},
                                                {"upper", Format<double>::kInfinity}}}},
    Family<Uniform, 2, double, float>{"uniform", {{{"low", 0}, {"high", 1}}}},
    Family<Vonmises, 2, double, float>{"vonmises", {{{"mu"}, {"kappa"}}}},
    Family<Wald, 2, double, float>{"wald", {{{"mean"}, {"scale"}}}},
    Family<Weibull, 1, double, float>{"weibull", {{{"a"}}}},
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_CONTINUOUS_FAMILIES_H_
