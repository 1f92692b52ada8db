#include "client/cli/terminal.h"

#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace variate::cli {

std::string Printable(std::string_view text) {
  std::string printable;
  size_t valid = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (valid <= i) valid = i + utf8_range::SpanStructurallyValid(text.substr(i));
    const auto byte = static_cast<unsigned char>(text[i]);
    // U+0080 to U+009F are control characters too. Without its first byte, the second is invalid.
    if (i < valid && byte == 0xC2 && static_cast<unsigned char>(text[i + 1]) < 0xA0) valid = i;
    if (i >= valid || absl::ascii_iscntrl(byte)) {
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    } else {
      printable += text[i];
    }
  }
  return printable;
}

void PrintLine(std::string_view line) { absl::FPrintF(stdout, "%s\n", Printable(line)); }

void PrintNote(std::string_view line) { absl::FPrintF(stderr, "%s\n", Printable(line)); }

}  // namespace variate::cli
