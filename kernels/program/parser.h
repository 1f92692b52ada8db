// From tokens to a syntax tree, by recursive descent.
#ifndef VARIATE_KERNELS_PROGRAM_PARSER_H_
#define VARIATE_KERNELS_PROGRAM_PARSER_H_

#include <span>

#include "kernels/program/lexer.h"
#include "kernels/program/syntax.h"

namespace variate::program {

// Only a model has `unknown`, `~` and `target +=`. Throws `CompileError`.
SyntaxTree Parse(std::span<const Token> tokens, bool is_model = false);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_PARSER_H_
