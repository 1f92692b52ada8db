#include "client/cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/names.h"
#include "client/cli/text_rows.h"

namespace variate::cli {
namespace {

std::vector<std::string> SplitLists(const std::vector<std::string>& names,
                                    const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    if (std::ranges::count(names, list) > 0) {
      items.push_back(list);
      continue;
    }
    for (const std::string_view item : absl::StrSplit(list, ',')) items.emplace_back(item);
  }
  return items;
}

absl::StatusOr<std::vector<size_t>> Choose(const std::vector<std::string>& names,
                                           const std::vector<std::string>& wanted) {
  std::vector<size_t> chosen(wanted.empty() ? names.size() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const std::string& name : SplitLists(names, wanted)) {
    const auto matches = std::ranges::count(names, name);
    size_t number = std::ranges::find(names, name) - names.begin() + 1;
    if (matches > 1 ||
        (matches == 0 && (!absl::SimpleAtoi(name, &number) || number - 1 >= names.size()))) {
      return absl::InvalidArgumentError(
          absl::StrCat(matches > 1 ? "several columns are" : "no column is", " named \"", name,
                       "\": give a number from 1 to ", names.size(),
                       names.size() > 50 ? "" : ", or one of " + absl::StrJoin(names, ", ")));
    }
    chosen.push_back(number - 1);
  }
  return chosen;
}

Table WithColumns(const std::vector<std::string>& names, const std::vector<size_t>& chosen,
                  Dtype dtype, size_t rows) {
  Table table = {.chosen_names = {}, .array = {dtype, {rows}, {}}};
  for (const size_t column : chosen) table.chosen_names.push_back(names[column]);
  if (chosen.size() > 1) table.array.shape.push_back(chosen.size());
  return table;
}

// Whether the cell's one `mark` could also group thousands, as in "1,234".
bool CouldGroup(std::string_view cell, char mark) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && cell.front() != '0' &&
         std::ranges::all_of(cell.substr(at + 1), absl::ascii_isdigit);
}

template <typename T>
std::optional<T> Parse(std::string_view cell) {
  if (!cell.starts_with("+-")) cell = absl::StripPrefix(cell, "+");
  T value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return value;
}

// Reads the chosen columns of a text table: once for how its numbers are spelt, and once for them.
class TextReader {
 public:
  TextReader(const TextRows& rows, const std::vector<size_t>& chosen, std::optional<char> mark)
      : rows_(rows), chosen_(chosen), mark_(mark) {}

  absl::StatusOr<Table> Read(std::optional<Dtype> dtype) {
    bool integers = true;
    ABSL_RETURN_IF_ERROR(ForEachCell([&](std::string& cell) {
      integers &= Parse<int64_t>(cell).has_value();
      for (const char mark : {'.', ','}) {
        if (!mark_ && std::ranges::count(cell, mark) == 1 && !CouldGroup(cell, mark) &&
            Parse<double>(absl::StrReplaceAll(cell, {{",", "."}}))) {
          mark_ = mark;
        }
      }
      return std::string();
    }));
    Table table =
        WithColumns(rows_.names(), chosen_,
                    dtype.value_or(integers ? Dtype::kInt64 : Dtype::kFloat64), rows_.size());
    ABSL_RETURN_IF_ERROR(VisitDtype(table.array.dtype, [&]<typename T>(T) {
      return ForEachCell([&](std::string& cell) { return Append<T>(cell, table.array.values); });
    }));
    return table;
  }

 private:
  // `visit` returns what is wrong with the cell, if anything.
  absl::Status ForEachCell(const auto& visit) const {
    for (size_t row = 0; row < rows_.size(); ++row) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> cells, rows_.Cells(row));
      for (const size_t column : chosen_) {
        std::string cell = PlainlySpelt(cells[column]);
        const std::string fault = IsMissing(cell) ? "is a missing value" : visit(cell);
        if (fault.empty()) continue;
        return absl::InvalidArgumentError(absl::StrCat("line ", rows_.LineOf(row), ", column ",
                                                       rows_.names()[column], ": \"",
                                                       cells[column].substr(0, 60), "\" ", fault));
      }
    }
    return absl::OkStatus();
  }

  template <typename T>
  std::string Append(std::string& cell, std::string& values) const {
    if (!mark_ && (CouldGroup(cell, ',') || (rows_.separator() == ';' && CouldGroup(cell, '.')))) {
      return "is ambiguous: give --decimal comma or --decimal point, or save the numbers without "
             "separators of thousands";
    }
    const bool has_other_mark = absl::StrContains(cell, mark_ == ',' ? '.' : ',');
    std::ranges::replace(cell, ',', '.');
    const std::optional<T> value = Parse<T>(cell);
    if (has_other_mark && std::ranges::none_of(cell, absl::ascii_isalpha)) {
      return absl::StrCat("is not a number with a decimal ", mark_ == ',' ? "comma" : "point",
                          ": save the numbers with one mark and without separators of thousands");
    }
    if (has_other_mark || !value) {
      return absl::StrCat(
          "is not a number that ", NameOf(kDtypeOf<T>), " holds",
          chosen_.size() > 1 ? ": choose the columns of numbers with --column" : "");
    }
    values.append(reinterpret_cast<const char*>(&*value), sizeof(T));
    return "";
  }

  const TextRows& rows_;
  const std::vector<size_t>& chosen_;
  std::optional<char> mark_;
};

// A spreadsheet's last row often adds up the others, with its label in a column that is not read.
absl::Status RefuseTotals(const TextRows& rows) {
  constexpr std::string_view kLabels[] = {"total", "totals", "grand total", "sum"};
  const size_t last = rows.size() - 1;
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> cells, rows.Cells(last));
  for (const std::string& cell : cells) {
    const std::string label = absl::AsciiStrToLower(absl::StripSuffix(cell, ":"));
    if (last == 0 || std::ranges::count(kLabels, label) == 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("line ", rows.LineOf(last), ": \"", cell,
                     "\" may mark a row of totals: remove the row, or change the word"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Table> ReadText(std::istream& file, const TableOptions& options) {
  std::ostringstream text;
  text << file.rdbuf();
  ABSL_ASSIGN_OR_RETURN(const TextRows rows, TextRows::Split(text.view(), options.decimal_mark));
  std::vector<std::string> wanted = options.columns;
  if (wanted.empty() && rows.has_header()) {
    wanted = options.expected;
    for (const std::string& name : wanted) {
      if (std::ranges::count(rows.names(), name) == 1) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("one column must be named \"", name, "\": rename it, or remove the header"));
    }
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<size_t> chosen, Choose(rows.names(), wanted));
  if (wanted.empty() && rows.has_row_labels()) chosen.erase(chosen.begin());
  ABSL_ASSIGN_OR_RETURN(Table table,
                        TextReader(rows, chosen, options.decimal_mark).Read(options.dtype));
  ABSL_RETURN_IF_ERROR(RefuseTotals(rows));
  return table;
}

absl::StatusOr<Table> ReadArray(std::istream& file, const TableOptions& options) {
  Table whole;
  ABSL_ASSIGN_OR_RETURN(whole.array, ReadNpy(file));
  const NpyArray& array = whole.array;
  if (options.columns.empty() || array.values.empty()) return whole;
  const size_t size = SizeOf(array.dtype);
  const size_t rows = array.shape.front();
  const std::vector<std::string> names = whole.Names();
  ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> chosen, Choose(names, options.columns));
  Table table = WithColumns(names, chosen, array.dtype, rows);
  for (size_t row = 0; row < rows; ++row) {
    for (const size_t column : chosen) {
      table.array.values.append(array.values, (row * names.size() + column) * size, size);
    }
  }
  return table;
}

absl::StatusOr<Table> ReadFile(const std::string& path, const TableOptions& options) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  const bool is_npy = file.peek() == 0x93 || path.ends_with(".npy") || path.ends_with(".npz");
  if (file.fail()) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read \"", path, "\""));
  ABSL_ASSIGN_OR_RETURN(Table table, is_npy ? ReadArray(file, options) : ReadText(file, options),
                        _.SetPrepend() << path << ": ");
  return table;
}

}  // namespace

size_t Table::width() const {
  return array.values.empty() ? 0 : array.values.size() / SizeOf(array.dtype) / rows();
}

std::vector<std::string> Table::Names() const {
  std::vector<std::string> names = chosen_names;
  for (const size_t count = width(); names.size() < count;) {
    names.push_back(absl::StrCat(names.size() + 1));
  }
  return names;
}

std::vector<double> Table::Column(size_t index) const {
  const size_t stride = width();
  std::vector<double> column(rows());
  VisitDtype(array.dtype, [&]<typename T>(T value) {
    for (size_t row = 0; row < column.size(); ++row) {
      std::memcpy(&value, &array.values[(row * stride + index) * sizeof(T)], sizeof(T));
      column[row] = static_cast<double>(value);
    }
  });
  return column;
}

absl::StatusOr<Table> ReadTable(const std::string& path, const TableOptions& options) {
  // Both the file's name and the column's may have colons.
  size_t end = path.size();
  while (end != std::string::npos && end > 0) {
    const std::string file = path.substr(0, end);
    if (file == "-" || access(file.c_str(), F_OK) == 0) {
      TableOptions chosen = options;
      if (end < path.size()) chosen.columns = {path.substr(end + 1)};
      return ReadFile(file, chosen);
    }
    end = path.rfind(':', end - 1);
  }
  return ReadFile(path, options);
}

absl::Status RequireDtype(const Table& table, std::string_view path, std::string_view dtype) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> wanted, ParseDtype(dtype));
  if (!wanted || wanted == table.array.dtype) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds ", NameOf(table.array.dtype), ": --dtype is for text tables"));
}

}  // namespace variate::cli
