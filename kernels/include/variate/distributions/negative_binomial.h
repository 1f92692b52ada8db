// Failures before a number of successes.
#ifndef VARIATE_DISTRIBUTIONS_NEGATIVE_BINOMIAL_H_
#define VARIATE_DISTRIBUTIONS_NEGATIVE_BINOMIAL_H_

#include "variate/distributions/count_tables.h"
#include "variate/distributions/direct_counts.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/poisson.h"
#include "variate/distributions/sampler.h"

namespace variate {
namespace samplers {

// One copy serves both types of value.
template <typename Words>
VARIATE_OUTLINE int64_t PoissonOfGamma(variate::Gamma<double> rate, Words& words) {
  const PlainTables tables;
  const SampleWith<PlainTables, Words> sample = {tables, words};
  return Poisson<int64_t>{Min(rate.WithDirectSampler(sample), kLargestMean<int64_t>)}
      .WithDirectSampler(sample);
}

// A Poisson count whose rate is a gamma number. It has no `Try`.
template <typename T>
struct NegativeBinomial {
  using Value = T;
  static constexpr int kWords = 4;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    return static_cast<T>(PoissonOfGamma(rate, words));
  }

  variate::Gamma<double> rate;
};

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct NegativeBinomial {
  using Value = T;
  using Samplers = samplers::CountSamplers<T>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double n;
  double p;

  VARIATE_INLINE Refusal Check() const {
    if (!(p > 0 && p <= 1)) return {"p", "be above 0 and at most 1"};
    // Beyond that, rounding the mean would move the probabilities by more than 10^-6.
    if (!(n > 0 && Mul(n, 1 - p) <= 1e15))
      return {"n", "be above 0, and keep n (1 - p) at most 1e15"};
    const double reach = Fma(Sqrt(n), kNormalReach, n + kExponentialReach);
    if (Mul(reach, 1 - p) <= Mul(kLargestMean<T>, p)) return {};
    return {"p", "be large enough that the values do not overflow the dtype"};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (p < 1 / kMostInvertedTail) return {"p", "be at least 0.0004 for inversion"};
    if (Variance() <= kMostInvertedVariance) return {};
    return {"n", "keep the variance at most 1e8 for inversion"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  auto WithSampler(auto use) const {
    const bool narrow = n >= 1 && Variance() <= samplers::kMostAliasedVariance;
    return samplers::WithCountTable<T>(Mass(), NearMode(), narrow, use);
  }
  auto WithInverseSampler(auto use) const {
    return samplers::WithInverseCountTable<T>(Mass(), NearMode(), use);
  }
  samplers::CountMass Mass() const { return {samplers::CountMass::kNegativeBinomial, n, p}; }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::NegativeBinomial<T>{{n, Odds()}});
  }

 private:
  VARIATE_INLINE double Odds() const { return (1 - p) / p; }
  VARIATE_INLINE double Variance() const { return Mul(n, Odds()) / p; }
  VARIATE_INLINE double NearMode() const { return Mul(Max(n - 1, 0.0), Odds()); }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NEGATIVE_BINOMIAL_H_
