// Trials up to the first success.
#ifndef VARIATE_DISTRIBUTIONS_GEOMETRIC_H_
#define VARIATE_DISTRIBUTIONS_GEOMETRIC_H_

#include "variate/distributions/count_tables.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/sampler.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// Inversion. Where rounding would make neighbouring values unequally likely, it finds a group of
// them over which the probability falls by under 2^-22, and further words pick one of the group.
template <typename T>
struct Geometric {
  using Value = T;
  static constexpr int kWords = Halvings<double>::kWords;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = 5;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using D = LanesFor<double, Words>;
    const auto halvings = Halvings<double>::Try(words);
    // The bound is for a rejected attempt.
    const D groups = Min(Mul(halvings.value, D(groups_per_halving)), D(0x1p30));
    return {Convert<T>(groups + 1.0),
            Both(halvings.accepted, Holds(groups < D(group_bits == 0 ? 0x1p30 : 0)))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    const double groups = Mul(Halvings<double>::Sample(words), groups_per_halving);
    const uint64_t before = static_cast<uint64_t>(groups + 1) - 1;
    const uint64_t within = group_bits == 0 ? 0 : NextBits<uint64_t>(words) >> (64 - group_bits);
    return static_cast<T>((before << group_bits | within) + 1);
  }

  // `rate` is -log(1 - p): from 2^-60 to infinity.
  VARIATE_INLINE static Geometric Of(double rate) {
    const int exponent = static_cast<int>(BitCast<uint64_t>(rate) >> 52) - Format<double>::kBias;
    const int bits = Min(Max(-23 - exponent, 0), 40);
    return {kLn2 / Mul(rate, static_cast<double>(uint64_t{1} << bits)), bits};
  }

  double groups_per_halving;
  int group_bits;
};

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Geometric {
  using Value = T;
  using Samplers =
      samplers::List<samplers::CountAliases<T>, samplers::Staircase<T>, samplers::Geometric<T>>;
  static constexpr int kDrawWords = samplers::Geometric<T>::kWords;

  double p;

  VARIATE_INLINE Refusal Check() const {
    if (p >= (sizeof(T) == 4 ? 4.7e-8 : 1.1e-17) && p <= 1) return {};
    return {"p", sizeof(T) == 4 ? "be between 4.7e-8 (1.1e-17 for int64) and 1"
                                : "be between 1.1e-17 and 1"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  auto WithSampler(auto use) const {
    const bool narrow = 1 / Mul(p, p) <= samplers::kMostAliasedVariance;
    return samplers::WithCountTable<T>(Mass(), 1, narrow, use);
  }
  samplers::CountMass Mass() const { return {samplers::CountMass::kGeometric, p}; }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::Geometric<T>::Of(-Log1p(-p)));
  }

  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_GEOMETRIC_H_
