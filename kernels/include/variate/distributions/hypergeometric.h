// Good items in a sample without replacement.
#ifndef VARIATE_DISTRIBUTIONS_HYPERGEOMETRIC_H_
#define VARIATE_DISTRIBUTIONS_HYPERGEOMETRIC_H_

#include "variate/distributions/count_tables.h"
#include "variate/distributions/direct_counts.h"
#include "variate/distributions/sampler.h"

namespace variate {

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Hypergeometric {
  using Value = T;
  using Samplers = samplers::CountSamplers<T>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double ngood;
  double nbad;
  double nsample;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckItems("ngood", ngood)) return refusal;
    if (const Refusal refusal = CheckItems("nbad", nbad)) return refusal;
    if (ngood + nbad >= 0x1p53) return {"nbad", "keep ngood + nbad below 2^53"};
    if (CheckItems("nsample", nsample) || nsample > ngood + nbad) {
      return {"nsample", "be a whole number from 0 to ngood + nbad"};
    }
    if (HoldsCounts<T>(Law(), Min(ngood, nsample))) return {};
    return {"nsample", "be below 2^31 for int32, or keep the mean at most 2.1e9"};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (Law().variance() <= kMostInvertedVariance) return {};
    return {"nsample", "keep the variance at most 1e8 for inversion"};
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
  samplers::CountMass Mass() const {
    return {samplers::CountMass::kHypergeometric, ngood, nbad, nsample};
  }
#endif

  // Counts the rarer kind of item, among those taken or those left, whichever are fewer.
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    const double left = ngood + nbad - nsample;
    const bool counts_bad = nbad < ngood;
    const bool counts_left = left < nsample;
    const double origin = counts_bad    ? (counts_left ? ngood - left : nsample)
                          : counts_left ? ngood
                                        : 0;
    return samplers::WithDirectCounts<T>(
        samplers::HypergeometricLaw{Min(ngood, nbad), Max(ngood, nbad), Min(nsample, left)},
        {static_cast<int64_t>(origin), counts_bad != counts_left}, use);
  }

  VARIATE_INLINE samplers::HypergeometricLaw Law() const { return {ngood, nbad, nsample}; }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_HYPERGEOMETRIC_H_
