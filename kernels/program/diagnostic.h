// Errors in a program's text, and how they are shown.
#ifndef VARIATE_KERNELS_PROGRAM_DIAGNOSTIC_H_
#define VARIATE_KERNELS_PROGRAM_DIAGNOSTIC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/strings/str_cat.h"

namespace variate::program {

struct Position {
  uint32_t byte = 0;
  int line = 1;
};

// No user sees the text of a prelude.
inline constexpr Position kInPrelude = {0, 0};

// Ends compilation from any depth. It never leaves `Compile`.
struct CompileError {
  Position at;
  std::string message;
};

// Out of line, so that messages take no room in the frames of recursive callers.
template <typename... Pieces>
[[noreturn]] ABSL_ATTRIBUTE_NOINLINE void Fail(Position at, const Pieces&... pieces) {
  throw CompileError{at, absl::StrCat(pieces...)};
}

// The position and the message, then the line of `text` and a caret. Columns count characters.
std::string Describe(const CompileError& error, std::string_view text);

struct Character {
  // Absent for a byte that is not valid UTF-8.
  std::optional<char32_t> code;
  size_t bytes = 1;
};

// `text` must not be empty.
Character FirstCharacter(std::string_view text);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_DIAGNOSTIC_H_
