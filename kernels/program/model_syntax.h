// Turns what only a model can say into calls of its prelude.
#ifndef VARIATE_KERNELS_PROGRAM_MODEL_SYNTAX_H_
#define VARIATE_KERNELS_PROGRAM_MODEL_SYNTAX_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/program/scopes.h"
#include "kernels/program/setting.h"
#include "kernels/program/syntax.h"

namespace variate::program {

// Over all of a model's unknowns.
inline constexpr uint64_t kMaxUnknowns = 512;

// It owns the syntax that it makes. Each method may throw `CompileError`.
class ModelSyntax {
 public:
  explicit ModelSyntax(const Scopes& scopes) : scopes_(scopes) {}

  // The call that gives an unknown its value, from the next numbers of the point.
  const Expression& Unknown(const Declaration& declaration, const Symbol& symbol);
  // For `value ~ density(...)`, with a loop for each axis that the density does not take.
  const Statement& Distributed(const Statement& statement);

  uint64_t unknowns() const { return unknowns_; }

 private:
  const Expression* Make(Expression::Kind kind, std::string text,
                         std::vector<const Expression*> operands = {});
  const Statement& ForEachElement(const Symbol& density, std::vector<const Expression*> arguments);

  const Scopes& scopes_;
  Position at_;
  uint64_t unknowns_ = 0;
  SyntaxTree made_;
  std::deque<std::string> texts_;
};

// Makes a model's param a constant, and fixes the shape of its input.
void BindParameter(const Data& data, Symbol& symbol);
void BindInput(const Data& data, Symbol& symbol);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_MODEL_SYNTAX_H_
