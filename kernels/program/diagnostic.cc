#include "kernels/program/diagnostic.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace variate::program {
namespace {

// Characters shown on each side of the caret.
constexpr size_t kReach = 60;

// Whether a terminal would act on the character: controls, and marks of direction or line ends.
bool IsControl(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x061C ||
         (code >= 0x200B && code <= 0x200F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2060 && code <= 0x206F) || code == 0xFEFF;
}

// Appends each character of `text` in a form that is safe to print.
void AppendPrintable(std::string_view text, std::vector<std::string_view>& cells) {
  while (!text.empty()) {
    const auto [code, bytes] = FirstCharacter(text);
    if (code == U'\t') {
      cells.emplace_back(" ");
    } else {
      cells.push_back(code && !IsControl(*code) ? text.substr(0, bytes) : "?");
    }
    text.remove_prefix(bytes);
  }
}

}  // namespace

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7F >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = code << 6 | (byte & 0x3F);
  }
  constexpr char32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kLeastOfLength[bytes] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
    return {};
  }
  return {code, bytes};
}

std::string Describe(const CompileError& error, std::string_view text) {
  const std::string_view before = text.substr(0, error.at.byte);
  const std::string_view after = text.substr(error.at.byte);
  std::vector<std::string_view> cells;
  AppendPrintable(before.substr(before.rfind('\n') + 1), cells);
  const size_t column = cells.size();
  AppendPrintable(after.substr(0, after.find('\n')), cells);

  const size_t first = column - std::min(column, kReach);
  const size_t last = std::min(cells.size(), column + kReach);
  std::string line = first > 0 ? "..." : "";
  const std::string indent(line.size() + column - first, ' ');
  for (size_t i = first; i < last; ++i) line += cells[i];
  if (last < cells.size()) line += "...";
  return absl::StrCat("line ", std::max(error.at.line, 1), ", column ", column + 1, ": ",
                      error.message, "\n", line, "\n", indent, "^");
}

}  // namespace variate::program
