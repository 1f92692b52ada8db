// The discrete distributions by name.
#ifndef VARIATE_KERNELS_JOB_DISCRETE_FAMILIES_H_
#define VARIATE_KERNELS_JOB_DISCRETE_FAMILIES_H_

#include <tuple>

#include "kernels/job/family.h"
#include "variate/discrete.h"

namespace variate {

inline constexpr std::tuple kDiscreteFamilies = {
    Family<Bits, 0, uint64_t, uint32_t>{"bits", {}},
    Family<Integers, 2, int64_t, int32_t, uint64_t, uint32_t>{"integers", {{{"low"}, {"high"}}}},
    Family<Poisson, 1, int64_t, int32_t>{"poisson", {{{"lam", 1}}}},
    Family<Bernoulli, 1, int64_t, int32_t>{"bernoulli", {{{"p"}}}},
    Family<Binomial, 2, int64_t, int32_t>{"binomial", {{{"n"}, {"p"}}}},
    Family<Geometric, 1, int64_t, int32_t>{"geometric", {{{"p"}}}},
    Family<Hypergeometric, 3, int64_t, int32_t>{"hypergeometric",
                                                {{{"ngood"}, {"nbad"}, {"nsample"}}}},
    Family<Logseries, 1, int64_t, int32_t>{"logseries", {{{"p"}}}},
    Family<NegativeBinomial, 2, int64_t, int32_t>{"negative_binomial", {{{"n"}, {"p"}}}},
    Family<Zipf, 1, int64_t, int32_t>{"zipf", {{{"a"}}}},
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_DISCRETE_FAMILIES_H_
