// Splits a text table into its header and its rows of cells.
#ifndef VARIATE_CLIENT_CLI_TEXT_ROWS_H_
#define VARIATE_CLIENT_CLI_TEXT_ROWS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace variate::cli {

class TextRows {
 public:
  // `text` must outlive the result, which has at least one row.
  static absl::StatusOr<TextRows> Split(std::string_view text, std::optional<char> decimal_mark);

  char separator() const { return separator_; }
  bool has_header() const { return has_header_; }
  // Whether the header starts with an empty cell, as pandas and R write above an index.
  bool has_row_labels() const { return has_row_labels_; }
  // One for each column: its cell in the header, or else its number from 1.
  const std::vector<std::string>& names() const { return names_; }

  size_t size() const { return lines_.size(); }
  // The line on which a row starts, from 1.
  size_t LineOf(size_t row) const { return lines_[row].number; }
  // One for each column, without quotes and outer spaces. Fails for a ragged row.
  absl::StatusOr<std::vector<std::string>> Cells(size_t row) const;

 private:
  struct Line {
    size_t number = 0;
    std::string_view text;
  };

  absl::Status FindLines(std::string_view text);
  void FindSeparator(bool commas_separate);
  // Takes the title and the header out of `lines_`.
  absl::Status FindHeader(bool mark_is_known);
  bool MayBeDecimals(size_t first_row, bool titled) const;
  // Without the empty cells at its end.
  std::vector<std::string> Cut(const Line& line) const;

  std::vector<Line> lines_;
  // The last line that is only an empty cell in quotes, or 0.
  size_t empty_cell_line_ = 0;
  char separator_ = ' ';
  bool has_header_ = false;
  bool has_row_labels_ = false;
  std::vector<std::string> names_;
};

// Whether a cell says that its value is absent, as an empty one or "NA" does.
bool IsMissing(std::string_view cell);

// With an ASCII minus, and with 1 and 0 for a spreadsheet's TRUE and FALSE.
std::string PlainlySpelt(std::string_view cell);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_TEXT_ROWS_H_
