// Turns the arguments that name a draw into the client's terms.
#ifndef VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_
#define VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "variate/client/client.h"

namespace variate::cli {

struct TypedSource {
  client::Source source;
  // Absent for the source's default.
  std::optional<Dtype> dtype;
};

struct Draw {
  client::Source source;
  std::optional<Dtype> dtype;
  client::Origin origin;
  // Absent if neither the user nor the source gives one.
  std::optional<uint64_t> count;
  // If the source is an array.
  std::optional<client::Array> array = {};
};

// Splits each of `texts` at its "=". `option` and `form` are for the message.
absl::StatusOr<std::map<std::string, std::string>> ParsePairs(const std::vector<std::string>& texts,
                                                              std::string_view option,
                                                              std::string_view form);

// None needs a server.
absl::StatusOr<TypedSource> ParseSource(const SourceArguments& arguments);
absl::StatusOr<client::Origin> ParseOrigin(const DrawArguments& arguments);
absl::StatusOr<Draw> ParseDraw(const DrawArguments& arguments);

// Adds what only the server knows. An array is held to its present version, and is read to its end
// by default. A program with inputs runs by default once for each row of the first, and a
// distribution once for each element of its largest parameter that has one for each sample.
absl::Status Resolve(client::Client& client, Draw& draw);

// The options that draw the range again.
std::string OptionsThatReplay(const client::Range& range);
// Those that go with them for a source that is drawn by inversion or as points, each after a space.
std::string OptionsOfDrawing(const v1::Source& source);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_DRAW_ARGUMENTS_H_
