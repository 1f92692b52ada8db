// Ranks, with probabilities in proportion to k^-a.
#ifndef VARIATE_DISTRIBUTIONS_ZIPF_H_
#define VARIATE_DISTRIBUTIONS_ZIPF_H_

#ifndef __CUDACC_RTC__
#include <vector>
#endif

#include "variate/distributions/count_tables.h"
#include "variate/distributions/geometric.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// Rejection from a hat that is flat over each of the 63 octaves. Their areas fall geometrically,
// and so do the probabilities of a geometric count's remainder. It has no `Try`.
template <typename T>
struct Zipf {
  using Value = T;
  static constexpr int kWords = 4;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      const uint64_t lowest = uint64_t{1}
                              << (static_cast<uint64_t>(octaves.Sample(tables, words)) - 1) % 63;
      if (lowest == 1) return 1;
      const auto rank = static_cast<int64_t>(lowest | (NextBits<uint64_t>(words) & (lowest - 1)));
      const double share =
          Exp(Mul(-a, Log(static_cast<double>(rank) / static_cast<double>(lowest))));
      if (AddFraction(0, words) < share && rank == static_cast<T>(rank))
        return static_cast<T>(rank);
    }
  }

  Geometric<int64_t> octaves;
  double a;
};

}  // namespace samplers

// T is int32_t or int64_t. As in NumPy, a value that T cannot hold is drawn again. The other values
// do not depend on T.
template <typename T>
struct Zipf {
  using Value = T;
  using Samplers = samplers::List<samplers::Staircase<T>, samplers::InverseTable<T>>;
  static constexpr int kDrawWords = 4;
  static constexpr bool kInvertsByTable = true;

  double a;

  VARIATE_INLINE Refusal Check() const {
    if (a > 1 && a <= Format<double>::kMax) return {};
    return {"a", "be a finite number above 1"};
  }

  // From there on, the tail fits a table.
  VARIATE_INLINE Refusal CheckInversion() const {
    return a >= 9 ? Refusal{} : Refusal{"a", "be at least 9 for inversion"};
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
  samplers::CountMass Mass() const { return {samplers::CountMass::kZipf, a}; }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::Zipf<T>{samplers::Geometric<int64_t>::Of(Mul(a - 1, kLn2)), a});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_ZIPF_H_
