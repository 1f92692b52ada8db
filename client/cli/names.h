// The names that users type for the API's enumerations. A new value needs no change here.
#ifndef VARIATE_CLIENT_CLI_NAMES_H_
#define VARIATE_CLIENT_CLI_NAMES_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "variate/address.h"
#include "variate/dtype.h"
#include "variate/v1/reductions.pb.h"

namespace variate::cli {

std::string NameOf(Engine engine);
std::string NameOf(v1::Statistic statistic);

// An empty name gives no value. An unknown one gives an error that lists those allowed.
absl::StatusOr<std::optional<Engine>> ParseEngine(std::string_view name);
absl::StatusOr<std::optional<Dtype>> ParseDtype(std::string_view name);
absl::StatusOr<std::optional<v1::Statistic>> ParseStatistic(std::string_view name);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_NAMES_H_
