// `variate check`: whether numbers are independent draws from a distribution.
#ifndef VARIATE_CLIENT_CLI_CHECK_COMMAND_H_
#define VARIATE_CLIENT_CLI_CHECK_COMMAND_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "client/cli/commands.h"
#include "client/cli/table.h"

namespace variate::cli {

struct CheckArguments {
  // With an input, its distribution is the one that the file's numbers should have.
  DrawArguments draw;
  // A distribution and its parameters, between spaces.
  std::optional<std::string> against;
  // A path.
  std::optional<std::string> input;
  TableOptions table;
};

// Numbers that fail give FAILED_PRECONDITION, after the report.
absl::Status Check(const Context& context, const CheckArguments& arguments);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_CHECK_COMMAND_H_
