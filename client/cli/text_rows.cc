#include "client/cli/text_rows.h"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace variate::cli {
namespace {

constexpr std::string_view kBlanks = " \t;,\"";

template <typename... Part>
absl::Status Refuse(size_t line, const Part&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", parts...));
}

// A number in any spelling, or a slip of one.
bool IsNumberLike(const std::string& cell) {
  double ignored = 0;
  if (absl::SimpleAtod(absl::StrReplaceAll(PlainlySpelt(cell), {{",", "."}}), &ignored)) {
    return true;
  }
  return std::ranges::any_of(cell, absl::ascii_isdigit) &&
         std::ranges::none_of(cell, absl::ascii_isalpha);
}

bool HoldsValues(const std::vector<std::string>& cells) {
  return std::ranges::any_of(cells, IsNumberLike) || std::ranges::all_of(cells, IsMissing);
}

bool HasOutsideQuotes(std::string_view line, char wanted) {
  bool quoted = false;
  return std::ranges::any_of(line, [&](char c) {
    quoted ^= c == '"';
    return c == wanted && !quoted;
  });
}

}  // namespace

bool IsMissing(std::string_view cell) {
  constexpr std::string_view kWords[] = {"", "-", "?", ".", "na", "n/a", "#n/a", "null", "none"};
  // A spreadsheet's error, such as #DIV/0!.
  if (cell.starts_with('#') && !absl::StrContains(cell, ' ') &&
      absl::StrContains("!?", cell.back()))
    return true;
  return std::ranges::any_of(kWords, [&](auto word) { return absl::EqualsIgnoreCase(cell, word); });
}

std::string PlainlySpelt(std::string_view cell) {
  if (absl::EqualsIgnoreCase(cell, "true")) return "1";
  if (absl::EqualsIgnoreCase(cell, "false")) return "0";
  return absl::StrReplaceAll(cell, {{"\u2212", "-"}});
}

absl::StatusOr<TextRows> TextRows::Split(std::string_view text, std::optional<char> decimal_mark) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        "it is neither a .npy file nor UTF-8 text: save a spreadsheet or UTF-16 text as CSV");
  }
  TextRows rows;
  ABSL_RETURN_IF_ERROR(rows.FindLines(absl::StripPrefix(text, "\xEF\xBB\xBF")));
  rows.FindSeparator(decimal_mark != ',');
  ABSL_RETURN_IF_ERROR(rows.FindHeader(decimal_mark.has_value()));
  return rows;
}

absl::Status TextRows::FindLines(std::string_view text) {
  size_t number = 1;
  Line line = {number, text};
  bool quoted = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    // A stray quote must not swallow the lines after it.
    if (c == '"' && !quoted && i > 0 && !absl::StrContains(" \t;,\"\r\n", text[i - 1])) {
      return Refuse(number, "a quote stands inside a cell: quote the cell, and double that quote");
    }
    quoted ^= c == '"';
    if (c != '\n' && c != '\r') continue;
    number += c == '\n' || !text.substr(i).starts_with("\r\n");
    if (quoted) continue;
    line.text = line.text.substr(0, text.data() + i - line.text.data());
    if (line.text.find_first_not_of(kBlanks) != std::string_view::npos) lines_.push_back(line);
    if (line.text == "\"\"") empty_cell_line_ = line.number;
    line = {number, text.substr(std::min(i + 1, text.size()))};
  }
  return quoted ? Refuse(line.number, "a quote is never closed") : absl::OkStatus();
}

void TextRows::FindSeparator(bool commas_separate) {
  const auto last = std::span(lines_).last(std::min<size_t>(lines_.size(), 3));
  // One that all those lines have comes before one that may stand in a note.
  for (const bool in_all : {true, false}) {
    for (const char candidate : std::string_view(commas_separate ? "\t;," : "\t;")) {
      const auto has = [&](const Line& line) { return HasOutsideQuotes(line.text, candidate); };
      const size_t count = std::ranges::count_if(last, has);
      if (count == 0 || (in_all ? count < last.size() : count == 1 && !has(last.back()))) continue;
      separator_ = candidate;
      return;
    }
  }
}

std::vector<std::string> TextRows::Cut(const Line& line) const {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator, std::string_view::const_iterator> tokens(
      line.text, Separator("", std::string(1, separator_), "\""));
  std::vector<std::string> cells;
  for (const std::string& token : tokens) {
    if (separator_ != ' ' || !token.empty()) cells.emplace_back(absl::StripAsciiWhitespace(token));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// Lines such as "1,5" are two columns, unless something hints at one with decimal commas.
bool TextRows::MayBeDecimals(size_t first_row, bool titled) const {
  bool hinted = titled;
  for (const Line& line : std::span(lines_).subspan(first_row)) {
    const size_t comma = line.text.find(',');
    const bool whole = comma == std::string_view::npos;
    const std::string_view decimals = whole ? "" : line.text.substr(comma + 1);
    int64_t ignored = 0;
    if (!absl::SimpleAtoi(line.text.substr(0, comma), &ignored) ||
        !std::ranges::all_of(decimals, absl::ascii_isdigit)) {
      return false;
    }
    hinted |= whole || (decimals.size() > 1 && decimals.front() == '0');
  }
  return hinted;
}

absl::Status TextRows::FindHeader(bool mark_is_known) {
  // The last lines give the width. The values start after the last line without numbers that comes
  // before the first full row of them.
  std::vector<size_t> widths;
  for (size_t i = lines_.size(); i-- > 0 && widths.size() < 3;) {
    if (const auto cells = Cut(lines_[i]); HoldsValues(cells)) widths.push_back(cells.size());
  }
  if (widths.empty()) return absl::InvalidArgumentError("it holds no numbers");
  std::ranges::sort(widths);
  const size_t width = widths[widths.size() / 2];
  size_t first_row = 0;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const std::vector<std::string> cells = Cut(lines_[i]);
    const bool holds_values = HoldsValues(cells) && (separator_ != ' ' || cells.size() <= width ||
                                                     IsNumberLike(cells[0]));
    if (holds_values && cells.size() == width) break;
    if (!holds_values) first_row = i + 1;
  }
  // A row whose numbers are all missing must not pass for the header.
  for (size_t below = first_row; below > 1 && width > 1 && separator_ != ' '; --below) {
    const Line& above = lines_[below - 2];
    if (above.number + 1 != lines_[below - 1].number) break;
    const std::vector<std::string> cells = Cut(above);
    if (!HoldsValues(cells) && cells.size() >= width) first_row = below - 1;
  }
  if (first_row == 0 && lines_.size() > 1) {
    const std::vector<std::string> top = Cut(lines_[0]);
    const std::vector<std::string> next = Cut(lines_[1]);
    const auto may_name = [](const std::string& above, const std::string& below) {
      return !IsNumberLike(above) && IsNumberLike(below);
    };
    if (top.size() > 1 && top.size() == next.size() && !IsNumberLike(top[0]) &&
        !std::ranges::equal(top, next, std::not_fn(may_name))) {
      return Refuse(
          lines_[0].number, "\"", lines_[0].text,
          "\" may be a header or values: start each name with a letter, or remove the line");
    }
  }

  if (first_row > 0) {
    Line header = lines_[first_row - 1];
    header.text = absl::StripPrefix(header.text, "# ");
    names_ = Cut(header);
    if (separator_ == ' ' && width == 1 && names_.size() > 1) {
      names_ = {std::string(absl::StripAsciiWhitespace(header.text))};
    }
  }
  const bool titled = names_.size() == 1 && width > 1;
  if (separator_ == ',' && !mark_is_known && names_.size() < 2 &&
      MayBeDecimals(first_row, first_row > 0)) {
    return Refuse(lines_[first_row].number, "\"", lines_[first_row].text,
                  "\" is ambiguous: give --decimal comma for one column with decimal commas, or "
                  "--decimal point for two columns");
  }
  const auto is_grouped = [&](const Line& line) {
    return std::ranges::all_of(Cut(line) | std::views::drop(1), [](const std::string& cell) {
      const std::string whole = cell.substr(0, cell.find('.'));
      return whole.size() == 3 && std::ranges::all_of(whole, absl::ascii_isdigit);
    });
  };
  if (titled && !mark_is_known && (separator_ == ',' || separator_ == ' ') &&
      std::ranges::all_of(lines_ | std::views::drop(first_row), is_grouped)) {
    return Refuse(
        lines_[first_row].number, "\"", lines_[first_row].text,
        "\" is ambiguous: remove the separators of thousands, or give --decimal point for "
        "several columns");
  }
  if (titled || (separator_ == ' ' && names_.size() != width)) names_.clear();
  has_header_ = !names_.empty();
  has_row_labels_ = names_.size() > 1 && names_[0].empty();
  if (!has_header_) names_.resize(width);
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_[i].empty()) names_[i] = absl::StrCat(i + 1);
  }
  // So pandas writes a missing value in a table of one column.
  if (names_.size() == 1 && empty_cell_line_ > (first_row > 0 ? lines_[first_row - 1].number : 0)) {
    return Refuse(empty_cell_line_, "\"\" is a missing value");
  }
  lines_.erase(lines_.begin(), lines_.begin() + static_cast<ptrdiff_t>(first_row));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> TextRows::Cells(size_t row) const {
  const Line& line = lines_[row];
  std::vector<std::string> cells = Cut(line);
  // Separators at the end stand for empty cells.
  const std::string_view end = line.text.substr(line.text.find_last_not_of(kBlanks) + 1);
  const size_t most = cells.size() + (separator_ == ' ' ? 0 : std::ranges::count(end, separator_));
  if (cells.size() > names_.size() || most < names_.size()) {
    return Refuse(line.number, "the row is ragged: it has ", cells.size(),
                  cells.size() == 1 ? " cell" : " cells", ", and the table has ", names_.size());
  }
  cells.resize(names_.size());
  return cells;
}

}  // namespace variate::cli
