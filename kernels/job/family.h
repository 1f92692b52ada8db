// One line of the registry of distributions.
#ifndef VARIATE_KERNELS_JOB_FAMILY_H_
#define VARIATE_KERNELS_JOB_FAMILY_H_

#include <array>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace variate {

struct FamilyParameter {
  std::string_view name;
  // NumPy's default.
  std::optional<double> fallback = std::nullopt;
};

// A distribution in each of the value types T, of which the first is the default. The parameters
// are its members, in order.
template <template <typename> typename Distribution, int kParameterCount, typename... T>
struct Family {
  // Calls `visit` with `std::type_identity` of each form.
  static constexpr void ForEachForm(auto visit) {
    (visit(std::type_identity<Distribution<T>>()), ...);
  }

  using Forms = std::tuple<Distribution<T>...>;

  static constexpr int kArity = kParameterCount;

  // Also that of its header, and in camel case that of its type.
  std::string_view name;
  std::array<FamilyParameter, kParameterCount> parameters;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_FAMILY_H_
