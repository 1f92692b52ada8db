// Turns the arguments that name a draw into the client's terms.
#ifndef VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_
#define VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "variate/client/range.h"
#include "variate/client/source.h"

namespace variate::cli {

struct TypedSource {
  client::Source source;
  // Absent for the source's default.
  std::optional<Dtype> dtype;
};

absl::StatusOr<TypedSource> ParseSource(const SourceArguments& arguments);
absl::StatusOr<client::Origin> ParseOrigin(const DrawArguments& arguments);

// The options that draw the range again.
std::string OptionsThatReplay(const client::Range& range);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_
