// Successes in a number of trials.
#ifndef VARIATE_DISTRIBUTIONS_BINOMIAL_H_
#define VARIATE_DISTRIBUTIONS_BINOMIAL_H_

#include "variate/distributions/bernoulli.h"
#include "variate/distributions/count_tables.h"
#include "variate/distributions/direct_counts.h"
#include "variate/distributions/sampler.h"

namespace variate {

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Binomial {
  using Value = T;
  using Samplers = samplers::CountSamplers<T>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double n;
  double p;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckItems("n", n)) return refusal;
    if (const Refusal refusal = Bernoulli<T>{p}.Check()) return refusal;
    if (HoldsCounts<T>(Law(), n)) return {};
    return {"n", "be below 2^31 for int32, or keep the mean at most 2.1e9"};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (Law().variance() <= kMostInvertedVariance) return {};
    return {"n", "keep the variance at most 1e8 for inversion"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  auto WithSampler(auto use) const {
    const bool narrow = Law().variance() <= samplers::kMostAliasedLawVariance;
    return samplers::WithCountTable<T>(Mass(), Law().mean(), narrow, use);
  }
  auto WithInverseSampler(auto use) const {
    return samplers::WithInverseCountTable<T>(Mass(), Law().mean(), use);
  }
  samplers::CountMass Mass() const { return {samplers::CountMass::kBinomial, n, p}; }
#endif

  // Counts the rarer outcome.
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    const bool falls = p > 0.5;
    return samplers::WithDirectCounts<T>(samplers::BinomialLaw{n, falls ? 1 - p : p},
                                         {falls ? static_cast<int64_t>(n) : 0, falls}, use);
  }

  VARIATE_INLINE samplers::BinomialLaw Law() const { return {n, p}; }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_BINOMIAL_H_
