// The parsed arguments of `variate reduce` and `variate array multiply`.
#ifndef VARIATE_CLIENT_CLI_REDUCE_ARGUMENTS_H_
#define VARIATE_CLIENT_CLI_REDUCE_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/commands.h"
#include "client/cli/table.h"
#include "variate/client/reduction.h"

namespace variate::cli {

// Where a member names an array, it is FILE, FILE:COLUMN, or @NAME for one on the server.
struct ReduceArguments {
  DrawArguments draw;
  // A file, in place of a source.
  std::optional<std::string> input;
  TableOptions table;

  std::vector<std::string> statistics;
  std::optional<std::string> histogram;
  std::vector<std::string> edges;
  std::vector<std::string> probabilities;
  uint32_t ddof = 0;
  bool covariance = false;

  // Rows and their length.
  std::vector<uint64_t> shape;
  bool by_row = false;
  bool by_column = false;
  bool whole = false;
  // An array.
  std::optional<std::string> offsets;
  std::vector<std::string> into;

  std::optional<std::string> transform;
  // Each is NAME= and an array.
  std::vector<std::string> arrays;
  // An array.
  std::optional<std::string> dot;

  std::optional<std::string> target_stderr;
  std::optional<uint32_t> scrambles;
};

absl::Status Reduce(const Context& context, const ReduceArguments& arguments);
absl::Status MultiplyArrays(const Context& context, const client::MatrixProduct& product);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_REDUCE_ARGUMENTS_H_
