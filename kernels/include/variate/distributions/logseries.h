// Counts of the logarithmic series.
#ifndef VARIATE_DISTRIBUTIONS_LOGSERIES_H_
#define VARIATE_DISTRIBUTIONS_LOGSERIES_H_

#ifndef __CUDACC_RTC__
#include <vector>
#endif

#include "variate/distributions/count_tables.h"
#include "variate/distributions/geometric.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exponentials.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// A geometric count whose probability of success is (1 - p)^u, for a uniform u: Kemp, "Efficient
// generation of logarithmically distributed pseudo-random variables" (1981). It has no `Try`.
template <typename T>
struct Logseries {
  using Value = T;
  static constexpr int kWords = 4;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const double u = Mul(static_cast<double>(NextBits<uint64_t>(words)), 0x1p-64);
    // The odds of failure keep their digits whether success is likely or not.
    const double odds = Abs(Expm1(Mul(-u, log_rest)));
    return Geometric<T>::Of(Log1p(1 / odds)).Sample(tables, words);
  }

  // log(1 - p).
  double log_rest;
};

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Logseries {
  using Value = T;
  using Samplers = samplers::List<samplers::Staircase<T>, samplers::InverseTable<T>>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double p;

  VARIATE_INLINE Refusal Check() const {
    if (p >= 0 && !Geometric<T>{1 - p}.Check()) return {};
    return {"p", sizeof(T) == 4 ? "be between 0 and 1 - 4.7e-8 (below 1 for int64)"
                                : "be at least 0 and below 1"};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (p <= 1 - 1 / kMostInvertedTail) return {};
    return {"p", "be at most 0.9996 for inversion"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  auto WithSampler(auto use) const {
    std::vector<uint32_t> cells;
    return use(samplers::Staircase<T>::Build(Mass(), 1, cells));
  }
  auto WithInverseSampler(auto use) const {
    return samplers::WithInverseCountTable<T>(Mass(), 1, use);
  }
  samplers::CountMass Mass() const { return {samplers::CountMass::kLogseries, p}; }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::Logseries<T>{Log1p(-p)});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOGSERIES_H_
