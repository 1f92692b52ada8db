// Users' files of numbers: .npy files, and text tables as people save them.
#ifndef VARIATE_CLIENT_CLI_TABLE_H_
#define VARIATE_CLIENT_CLI_TABLE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/npy.h"

namespace variate::cli {

struct TableOptions {
  // The columns to read, by name or by number from 1. One that is no column's name may be a list,
  // with commas. The other columns may hold anything.
  // Default: all but a first one of row labels, which has no name in the header.
  std::vector<std::string> columns = {};
  // If there is a header, it must have these, and they are the default for `columns`.
  std::vector<std::string> expected = {};
  // '.' or ','. Default: what the file shows.
  std::optional<char> decimal_mark = {};
  // For a text table. Default: int64 if it holds only integers, and otherwise float64.
  std::optional<Dtype> dtype = {};
};

struct Table {
  size_t rows() const { return array.shape.front(); }
  // An array's columns are all its later axes.
  size_t width() const;
  // From the header, or else the columns' numbers in the file.
  std::vector<std::string> Names() const;
  // As doubles, whatever the dtype.
  std::vector<double> Column(size_t index) const;

  // Empty for a whole .npy file, which may have millions of columns.
  std::vector<std::string> chosen_names;
  // One column of a text table, or one chosen column, has a single axis.
  NpyArray array;
};

// Reads a .npy file or a text table, or standard input for "-". FILE:COLUMN reads that column
// alone, unless a file has this whole name. An error names the file, the line and the cause.
// docs/reductions.md has the rules.
absl::StatusOr<Table> ReadTable(const std::string& path, const TableOptions& options = {});

// A .npy file keeps its own dtype, so this refuses any other that `--dtype` has named.
absl::Status RequireDtype(const Table& table, std::string_view path, std::string_view dtype);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_TABLE_H_
