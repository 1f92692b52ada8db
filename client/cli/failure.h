// Tells the user why a command failed.
#ifndef VARIATE_CLIENT_CLI_FAILURE_H_
#define VARIATE_CLIENT_CLI_FAILURE_H_

#include <string_view>

#include "absl/status/status.h"

namespace variate::cli {

// Prints on standard error. A fault in the program at `program_path`, if there is one, is printed
// as compilers do, so that editors can jump to it.
void PrintFailure(const absl::Status& status, std::string_view program_path);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_FAILURE_H_
