#include "kernels/program/token_reader.h"

#include <algorithm>
#include <string>

#include "kernels/program/syntax.h"

namespace variate::program {
namespace {

struct Entry {
  std::string_view key;
  std::string_view value;
};

constexpr Entry kTypeSpellings[] = {{"void", "void"},
                                    {"bool", "bool"},
                                    {"float", "float"},
                                    {"double", "double"},
                                    {"int", "int"},
                                    {"int32_t", "int"},
                                    {"uint", "uint"},
                                    {"uint32_t", "uint"},
                                    {"unsigned", "uint"},
                                    {"unsigned int", "uint"},
                                    {"long", "long"},
                                    {"int64_t", "long"},
                                    {"long int", "long"},
                                    {"long long", "long"},
                                    {"long long int", "long"},
                                    {"ulong", "ulong"},
                                    {"uint64_t", "ulong"},
                                    {"unsigned long", "ulong"},
                                    {"unsigned long int", "ulong"},
                                    {"unsigned long long", "ulong"},
                                    {"unsigned long long int", "ulong"}};

constexpr std::string_view kKeywords[] = {"break", "const", "continue", "do",    "else",   "for",
                                          "if",    "input", "output",   "param", "return", "while"};

constexpr Entry kForeign[] = {
    {"switch", "use if and else if"},
    {"case", "use if and else if"},
    {"goto", "use a loop with break or continue, or return"},
    {"struct", "use separate variables or an array"},
    {"class", "use separate variables or an array"},
    {"union", "to_bits and from_bits reinterpret a number"},
    {"enum", "declare constants, as in 'const int red = 0;'"},
    {"typedef", "write the type itself"},
    {"using", "write the type itself; built-in functions need no namespace"},
    {"template", "write a function for each type"},
    {"auto", "write the type, such as int or double"},
    {"char", "use int"},
    {"short", "use int"},
    {"signed", "write int or long"},
    {"size_t", "use long or ulong"},
    {"sizeof", "len(a) is the length of an array"},
    {"static", "remove it; to keep a value between jobs, write it to an output array"},
    {"inline", "remove it, since every function is inlined"},
    {"extern", "declare a param or an input"},
    {"volatile", "remove it"},
    {"constexpr", "write const"},
    {"static_cast", "write a cast as (float)x or float(x)"},
    {"__device__", "remove it"},
    {"__global__", "the top-level statements are the kernel"},
    {"and", "write &&"},
    {"or", "write ||"},
    {"not", "write !"},
    {"elif", "write else if"},
    {"**", "write pow(x, y) for a power; there are no pointers either"},
    {"->", "there are no pointers or structs"},
    {".", "values have no members; len(a) is the length of an array"},
    {"::", "built-in functions need no namespace, as in exp(x)"}};

const Entry* Find(std::span<const Entry> table, std::string_view key) {
  const auto found = std::ranges::find(table, key, &Entry::key);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace

const Token& TokenReader::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenReader::Take() {
  const Token& token = Peek();
  if (token.kind != Token::kEnd) ++next_;
  return token;
}

bool TokenReader::Accept(std::string_view text) {
  if (!At(text)) return false;
  Take();
  return true;
}

void TokenReader::Expect(std::string_view text) {
  if (Accept(text)) return;
  if (next_ > 0) {
    // What is missing at the end of a line belongs there, not at the next line's start.
    const Token& last = tokens_[next_ - 1];
    if (Peek().at.line > last.at.line || Peek().kind == Token::kEnd) {
      Fail({static_cast<uint32_t>(last.at.byte + last.text.size()), last.at.line}, "expected '",
           text, "' after '", last.text, "'");
    }
  }
  FailExpecting(absl::StrCat("'", text, "'"));
}

const Token& TokenReader::TakeName(std::string_view expected) {
  RefuseForeign();
  if (Peek().kind != Token::kWord) FailExpecting(expected);
  if (AtType() || std::ranges::count(kKeywords, Peek().text) > 0) {
    Fail(Peek().at, "expected ", expected, ", but '", Peek().text, "' is a reserved word");
  }
  return Take();
}

bool TokenReader::AtType(size_t ahead) const {
  return Peek(ahead).kind == Token::kWord && Find(kTypeSpellings, Peek(ahead).text) != nullptr;
}

std::string_view TokenReader::TakeType() {
  if (!AtType()) FailExpecting(absl::StrCat("a type (", kTypeList, ")"));
  const Position at = Peek().at;
  std::string words(Take().text);
  while (AtType()) {
    absl::StrAppend(&words, " ", Take().text);
    if (Find(kTypeSpellings, words) == nullptr)
      Fail(at, "'", words, "' is no type; use ", kTypeList);
  }
  if (At("*") || At("**")) {
    Fail(Peek().at, "there are no pointers; use an array, or a parameter such as 'float& x'");
  }
  return Find(kTypeSpellings, words)->value;
}

void TokenReader::CheckNesting(int height, Position at) const {
  if (depth_ + height <= kMaxNesting) return;
  Fail(at, "this is nested more than ", kMaxNesting, " deep, where each operator of a chain and ",
       "each 'else if' counts; split it into several statements");
}

void TokenReader::RefuseForeign() const {
  if (const Entry* entry = Find(kForeign, Peek().text)) {
    Fail(Peek().at, "there is no '", entry->key, "'; ", entry->value);
  }
}

void TokenReader::FailExpecting(std::string_view expected) const {
  RefuseForeign();
  if (Peek().kind == Token::kEnd) Fail(Peek().at, "expected ", expected, ", but the program ends");
  Fail(Peek().at, "expected ", expected, " before '", Peek().text, "'");
}

}  // namespace variate::program
