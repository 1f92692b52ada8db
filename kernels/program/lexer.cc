#include "kernels/program/lexer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace variate::program {
namespace {

// Each comes before its own prefixes. The parser refuses some, with advice.
constexpr std::string_view kLongSymbols[] = {
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--",
    "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "->", "::", "**"};
constexpr std::string_view kShortSymbols = "+-*/%&|^~!<>=?:;,.()[]{}";

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

size_t WordLength(std::string_view text) {
  return std::ranges::find_if_not(text, IsWordCharacter) - text.begin();
}

// As C's preprocessing number, except that 0xE+1 is a sum.
size_t NumberLength(std::string_view text) {
  const char exponent = text.starts_with("0x") || text.starts_with("0X") ? 'p' : 'e';
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool sign = (c == '+' || c == '-') && absl::ascii_tolower(text[length - 1]) == exponent;
    if (!IsWordCharacter(c) && c != '.' && !sign) break;
  }
  return length;
}

// Of the space or the comment that `text` starts with, or 0.
size_t BlankLength(std::string_view text, Position at) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return absl::ascii_isspace(text[0]) ? 1 : 0;
  const size_t end = text.find("*/", 2);
  if (end == std::string_view::npos) Fail(at, "this comment is never closed with */");
  return end + 2;
}

[[noreturn]] void RefuseDirective(std::string_view text, Position at) {
  text = absl::StripLeadingAsciiWhitespace(text.substr(1));
  if (text.starts_with("include")) {
    Fail(at, "there is no #include; remove this line, since math functions and draws are built in");
  }
  if (text.starts_with("define")) {
    Fail(at, "there is no #define; write a constant, as in 'const int n = 10;', or a function");
  }
  Fail(at, "there is no preprocessor, so '#' means nothing; a comment starts with //");
}

[[noreturn]] void RefuseCharacter(std::string_view text, Position at) {
  const std::optional<char32_t> read = FirstCharacter(text).code;
  if (!read) Fail(at, "this byte is not UTF-8; outside comments, write only ASCII");
  const uint32_t code = *read;
  const std::string name =
      absl::AsciiStrToUpper(absl::StrCat("U+", absl::Hex(code, absl::kZeroPad4)));
  if (code == '#') RefuseDirective(text, at);
  if (code == '\'' || code == '"') {
    Fail(at, "there are no strings or characters; a program works on numbers only");
  }
  if (code >= 0x2018 && code <= 0x201F) {
    Fail(at, "this is a smart quote (", name, "); remove it, since there are no strings");
  }
  if (code == 0x2212 || (code >= 0x2010 && code <= 0x2015)) {
    Fail(at, "this is a Unicode minus or dash (", name, "); write the ASCII '-'");
  }
  if (code == 0xD7 || code == 0xB7 || code == 0x2217 || code == 0x22C5) {
    Fail(at, "this is a Unicode multiplication sign (", name, "); write '*'");
  }
  if (code == 0xA0 || (code >= 0x2000 && code <= 0x200D) || code == 0x202F || code == 0x3000 ||
      code == 0xFEFF) {
    Fail(at, "this is a no-break or invisible space (", name, "); write a plain space");
  }
  if (code >= 0x80) Fail(at, "unexpected character ", name, "; outside comments, write only ASCII");
  if (!absl::ascii_isprint(text[0])) Fail(at, "unexpected control character ", name);
  Fail(at, "unexpected character '", text.substr(0, 1), "'");
}

Token FirstToken(std::string_view text, Position at) {
  const size_t digit = text[0] == '.' && text.size() > 1 ? 1 : 0;
  if (absl::ascii_isdigit(text[digit])) {
    return {Token::kNumber, text.substr(0, NumberLength(text)), at};
  }
  if (IsWordCharacter(text[0])) return {Token::kWord, text.substr(0, WordLength(text)), at};
  for (const std::string_view symbol : kLongSymbols) {
    if (text.starts_with(symbol)) return {Token::kSymbol, symbol, at};
  }
  if (kShortSymbols.find(text[0]) == std::string_view::npos) RefuseCharacter(text, at);
  return {Token::kSymbol, text.substr(0, 1), at};
}

bool LooksLikeUtf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() >= 2 && (text[0] == '\0') != (text[1] == '\0'));
}

}  // namespace

std::string Normalize(std::string_view source) {
  return absl::StrReplaceAll(absl::StripPrefix(source, "\xEF\xBB\xBF"),
                             {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::vector<Token> Tokenize(std::string_view text) {
  if (LooksLikeUtf16(text)) Fail({}, "the source is UTF-16; save it as UTF-8");
  std::vector<Token> tokens;
  Position at;
  Position end;
  while (at.byte < text.size()) {
    const std::string_view rest = text.substr(at.byte);
    if (const size_t length = BlankLength(rest, at); length > 0) {
      at.line += std::ranges::count(rest.substr(0, length), '\n');
      at.byte += length;
      continue;
    }
    const Token& token = tokens.emplace_back(FirstToken(rest, at));
    if (token.text.size() > kMaxTokenBytes) {
      Fail(at, "a name or a number may have at most ", kMaxTokenBytes, " characters");
    }
    if (token.text == "printf" || token.text == "cout") {
      Fail(at, "there is no ", token.text, ", since a program cannot print; assign the value to ",
           "an output, declared as in 'output double y;'");
    }
    at.byte += token.text.size();
    end = at;
  }
  tokens.push_back({Token::kEnd, "", end});
  return tokens;
}

}  // namespace variate::program
