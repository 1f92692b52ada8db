// Streams as JSON. docs/command-line.md describes the format.
#ifndef VARIATE_CLIENT_CLI_STREAM_JSON_H_
#define VARIATE_CLIENT_CLI_STREAM_JSON_H_

#include <istream>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/report.h"
#include "variate/client/client.h"

namespace variate::cli {

Json ToJson(const client::Stream& stream);

// Reads {"streams": [...]}. No field of a stream has a default, since a wrong guess repeats
// numbers.
absl::StatusOr<std::vector<client::Stream>> ParseStreams(std::istream& input);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_STREAM_JSON_H_
