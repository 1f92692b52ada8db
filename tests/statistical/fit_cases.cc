#include "tests/statistical/fit_cases.h"

#include <ranges>
#include <span>
#include <variant>

#include "absl/strings/str_cat.h"
#include "kernels/job/argument_reader.h"
#include "tests/kernels/golden_cases.h"

namespace variate {

exact::Below OracleOf(const DistributionSource& source) {
  exact::Parameters parameters = {source.dtype.value_or(Dtype::kFloat64)};
  for (const auto& [name, argument] : source.arguments) {
    std::vector<long double>& list = parameters.lists[name];
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::ranges::range<T>) {
            for (const auto& each : value) list.push_back(static_cast<long double>(each));
          } else if constexpr (requires { static_cast<long double>(value); }) {
            list.push_back(static_cast<long double>(value));
          }
        },
        argument);
  }
  parameters.reaches_high = source.feed.engine == Engine::kXorwow;
  return exact::ProbabilityBelow(source.name, parameters);
}

FitCase Varying(const DistributionSource& source, const std::string& parameter, double change) {
  std::string name = source.name;
  if (source.dtype) absl::StrAppend(&name, " ", NameOf(*source.dtype));
  for (const auto& [key, value] : source.arguments)
    absl::StrAppend(&name, " ", key, "=", TextOf(value));
  DistributionSource wrong = source;
  Argument& changed = wrong.arguments.at(parameter);
  if (auto* whole = std::get_if<absl::int128>(&changed)) {
    *whole += absl::int128(change);
  } else {
    std::get<double>(changed) += change;
  }
  return {.name = name,
          .source = source,
          .slightly_wrong = wrong,
          .below = OracleOf(source),
          .address = {.seed = Digest(std::as_bytes(std::span(name)))},
          .in_program = true};
}

}  // namespace variate
