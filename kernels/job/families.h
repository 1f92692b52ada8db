// The distributions by name, for requests and for programs' calls.
#ifndef VARIATE_KERNELS_JOB_FAMILIES_H_
#define VARIATE_KERNELS_JOB_FAMILIES_H_

#include <tuple>

#include "kernels/job/continuous_families.h"
#include "kernels/job/discrete_families.h"
#include "variate/variate.h"

namespace variate {

inline constexpr auto kFamilies = std::tuple_cat(kContinuousFamilies, kDiscreteFamilies);

// Calls `visit(family, std::type_identity<Distribution<T>>())` for each form of each family.
constexpr void ForEachForm(auto visit) {
  std::apply(
      [&](const auto&... family) {
        (family.ForEachForm([&](auto form) { visit(family, form); }), ...);
      },
      kFamilies);
}

inline constexpr int kFormCount = [] {
  int count = 0;
  ForEachForm([&](const auto&, auto) { ++count; });
  return count;
}();

// The type of a distribution's parameters: the bounds of `Integers` have that of its values.
template <typename Distribution>
using ParameterOf = Either<kSame<Distribution, Integers<typename Distribution::Value>>,
                           typename Distribution::Value, double>;

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_FAMILIES_H_
