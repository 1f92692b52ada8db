// What the server's errors carry beyond a code and a message.
#ifndef VARIATE_SERVER_ERRORS_H_
#define VARIATE_SERVER_ERRORS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace variate::server {

// Adds the `reason` of `google.rpc.ErrorInfo`. docs/api.md lists the reasons.
absl::Status WithReason(absl::Status status, std::string_view reason);

// The reason that was added, or else the name of the code.
std::string ReasonOf(const absl::Status& status);

// UTF-8 text, cut after at most `bytes` with "..." if it is longer.
std::string Shortened(std::string_view text, size_t bytes);

// A user's UTF-8 text, fit for a message: quoted, escaped, and cut short if it is long.
std::string Quoted(std::string_view text);

// INVALID_ARGUMENT, as "`field` = `value` is not allowed: it must `requirement`".
absl::Status NotAllowed(std::string_view field, std::string_view value,
                        std::string_view requirement);

// INVALID_ARGUMENT, as "`field` is missing: it must be given".
absl::Status Missing(std::string_view field);

}  // namespace variate::server

#endif  // VARIATE_SERVER_ERRORS_H_
