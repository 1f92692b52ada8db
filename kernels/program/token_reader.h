// A parser's place in the tokens, and what it says when the next one does not fit.
#ifndef VARIATE_KERNELS_PROGRAM_TOKEN_READER_H_
#define VARIATE_KERNELS_PROGRAM_TOKEN_READER_H_

#include <span>
#include <string_view>

#include "kernels/program/lexer.h"

namespace variate::program {

inline constexpr std::string_view kTypeList = "bool, int, uint, long, ulong, float or double";

class TokenReader {
 public:
  // Counts one level of nesting while it lives.
  class Level {
   public:
    explicit Level(TokenReader& reader) : reader_(reader) {
      ++reader_.depth_;
      reader_.CheckNesting(0, reader_.Peek().at);
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --reader_.depth_; }

   private:
    TokenReader& reader_;
  };

  // `tokens` ends with `kEnd`, which is never passed.
  explicit TokenReader(std::span<const Token> tokens) : tokens_(tokens) {}

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  bool At(std::string_view text) const { return Peek().text == text; }
  bool Accept(std::string_view text);
  void Expect(std::string_view text);

  // Takes a word that is not reserved.
  const Token& TakeName(std::string_view expected);

  bool AtType(size_t ahead = 0) const;
  // Takes all the words of a type, and gives its first spelling.
  std::string_view TakeType();

  // Fails if a tree of this height would nest too deeply here.
  void CheckNesting(int height, Position at) const;

  // Fails with advice if the next token is a part of C that the language lacks.
  void RefuseForeign() const;
  [[noreturn]] void FailExpecting(std::string_view expected) const;

 private:
  std::span<const Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_TOKEN_READER_H_
