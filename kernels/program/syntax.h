// A program as it is written, before names and types have a meaning.
#ifndef VARIATE_KERNELS_PROGRAM_SYNTAX_H_
#define VARIATE_KERNELS_PROGRAM_SYNTAX_H_

#include <deque>
#include <string_view>
#include <vector>

#include "kernels/program/diagnostic.h"

namespace variate::program {

// Of statements, parentheses and operators together. It bounds the stack that walks of a tree use.
inline constexpr int kMaxNesting = 128;

struct Expression {
  enum Kind {
    kNumber,
    kName,
    kPrefix,
    kPostfix,
    kBinary,
    kAssignment,
    kConditional,
    kCast,
    kCall,
    kIndex,
    kList,  // An initialiser in braces.
  };

  Kind kind = kNumber;
  Position at;
  // The number, the name, the operator, or the first spelling of a cast's type.
  std::string_view text;
  std::vector<const Expression*> operands;
  int height = 1;
};

// Of a variable, a function or a function's parameter.
struct Declaration {
  enum Role { kPlain, kParameter, kInput, kOutput, kUnknown };

  Role role = kPlain;
  bool is_const = false;
  // The first spelling of the type, or "void".
  std::string_view type;
  bool is_reference = false;
  std::string_view name;
  Position at;
  // Null for [].
  std::vector<const Expression*> sizes;
  const Expression* initializer = nullptr;
  // Of an unknown: none or both; and "ordered", "simplex" or nothing.
  std::vector<const Expression*> bounds;
  std::string_view constraint;
};

struct Statement {
  enum Kind {
    kExpressions,
    kDeclarations,
    kBlock,
    kIf,       // `children`: the branch, and the other if there is one.
    kFor,      // `children`: the first clause, the third, the body. Also `while`.
    kDoWhile,  // `children`: the body.
    kBreak,
    kContinue,
    kReturn,
    kDistributed,  // `expressions`: what is before and after the `~`.
    kFunction,     // `declarations`: the function, then its parameters. `children`: its statements.
  };

  Kind kind = kBlock;
  Position at;
  // The condition or the value returned, if any; for `kExpressions`, any number.
  std::vector<const Expression*> expressions = {};
  std::vector<Declaration> declarations = {};
  std::vector<const Statement*> children = {};
};

// Points into the text.
struct SyntaxTree {
  std::vector<const Statement*> top_level;
  // These own the nodes, so that destruction does not recurse.
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_SYNTAX_H_
