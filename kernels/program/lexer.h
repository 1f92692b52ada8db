// From text to tokens.
#ifndef VARIATE_KERNELS_PROGRAM_LEXER_H_
#define VARIATE_KERNELS_PROGRAM_LEXER_H_

#include <string>
#include <string_view>
#include <vector>

#include "kernels/program/diagnostic.h"

namespace variate::program {

// Of a name or a number.
inline constexpr size_t kMaxTokenBytes = 100;

struct Token {
  enum Kind { kWord, kNumber, kSymbol, kEnd };

  Kind kind = kEnd;
  // Printable ASCII. A number is only delimited here, and may be malformed.
  std::string_view text;
  Position at;
};

// Drops a UTF-8 byte-order mark, and ends all lines with '\n'.
std::string Normalize(std::string_view source);

// The tokens point into `text`, which is normalized. The last is `kEnd`.
std::vector<Token> Tokenize(std::string_view text);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LEXER_H_
