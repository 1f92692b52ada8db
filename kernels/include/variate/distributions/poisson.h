// Poisson counts, exact at every rate.
#ifndef VARIATE_DISTRIBUTIONS_POISSON_H_
#define VARIATE_DISTRIBUTIONS_POISSON_H_

#ifndef __CUDACC_RTC__
#include <vector>
#endif

#include "variate/distributions/count_tables.h"
#include "variate/distributions/direct_counts.h"
#include "variate/distributions/near_normal_poisson.h"
#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// Apart from `CountMass`, whose other kinds cost registers in a kernel that serves both sinks.
struct PoissonMass {
  VARIATE_INLINE double Probability(int64_t value) const { return law.Probability<double>(value); }

  PoissonLaw law;
};

template <typename T>
using TabledPoisson = AliasTable<T, PoissonMass>;

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Poisson {
  using Value = T;
  using Samplers =
      samplers::List<samplers::TabledPoisson<T>, samplers::Staircase<T>, samplers::InverseTable<T>>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double lam = 1;

  VARIATE_INLINE Refusal Check() const {
    if (lam >= 0 && lam <= kLargestMean<T>) return {};
    return {"lam", sizeof(T) == 4 ? "be between 0 and 2.1e9 (9.2e18 for int64)"
                                  : "be between 0 and 9.2e18"};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (lam <= kMostInvertedVariance) return {};
    return {"lam", "be at most 1e8 for inversion"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  auto WithSampler(auto use) const {
    const int64_t mode = samplers::ModeOf(Mass(), lam);
    std::vector<uint32_t> cells;
    if (lam > samplers::kMostAliasedLawVariance)
      return use(samplers::Staircase<T>::Build(Mass(), mode, cells));
    return use(samplers::TabledPoisson<T>::Build({{Abs(lam)}}, static_cast<uint32_t>(mode), cells));
  }
  auto WithInverseSampler(auto use) const {
    return samplers::WithInverseCountTable<T>(Mass(), lam, use);
  }
  samplers::CountMass Mass() const { return {samplers::CountMass::kPoisson, Abs(lam)}; }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    using NearNormal = samplers::NearNormalPoisson<T>;
    if (lam >= NearNormal::kLeastRate && lam < NearNormal::kRateBound)
      return use(NearNormal::Of(lam));
    return samplers::WithDirectCounts<T>(samplers::PoissonLaw{Abs(lam)}, {}, use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_POISSON_H_
