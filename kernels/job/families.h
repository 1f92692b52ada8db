// The distributions by name, for requests and for programs' calls.
#ifndef VARIATE_KERNELS_JOB_FAMILIES_H_
#define VARIATE_KERNELS_JOB_FAMILIES_H_

#include <array>
#include <optional>
#include <string_view>
#include <tuple>

#include "variate/variate.h"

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

  static constexpr int kArity = kParameterCount;

  // Also that of its header, and in camel case that of its type.
  std::string_view name;
  std::array<FamilyParameter, kParameterCount> parameters;
};

inline constexpr std::tuple kFamilies = {
    Family<Bits, 0, uint64_t, uint32_t>{"bits", {}},
    Family<Exponential, 1, double, float>{"exponential", {{{"scale", 1}}}},
    Family<Gamma, 2, double, float>{"gamma", {{{"shape"}, {"scale", 1}}}},
    Family<Integers, 2, int64_t, int32_t, uint64_t, uint32_t>{"integers", {{{"low"}, {"high"}}}},
    Family<Lognormal, 2, double, float>{"lognormal", {{{"mean", 0}, {"sigma", 1}}}},
    Family<Normal, 2, double, float>{"normal", {{{"loc", 0}, {"scale", 1}}}},
    Family<Poisson, 1, int64_t, int32_t>{"poisson", {{{"lam", 1}}}},
    Family<Uniform, 2, double, float>{"uniform", {{{"low", 0}, {"high", 1}}}},
};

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
