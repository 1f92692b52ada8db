// Random programs as trees of the tests' own, which share nothing with the compiler's.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_MODEL_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_MODEL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/program/vocabulary.h"

namespace variate::program::model {

struct Variable {
  enum Role { kLocal, kConst, kParameter, kInput, kOutput, kAlias };

  Role role = kLocal;
  Type type = Type::kInt32;
  // 0 in an alias, which takes any size.
  std::vector<uint32_t> shape = {};
  bool is_writable = true;
  // Of a parameter or an input, as `ToBits`.
  std::vector<uint64_t> values = {};
};

struct Expression {
  enum Kind {
    kLiteral,  // `number` is its bits.
    kPlace,    // The variable `number`, at the operands' indices.
    kLength,   // Of the variable `number`.
    kRow,
    kOffset,
    kPrefix,
    kBinary,
    kConditional,
    kCast,
    kAssignment,
    kIncrement,  // `number` is 1 if the operator comes last.
    kMath,       // `kOperations[number]`.
    kBitCast,
    kDraw,  // `DrawForms()[number]`.
    kCall,  // The function `number`.
    kAssert,
  };

  Kind kind = kLiteral;
  Type type = Type::kInt32;
  // The operator or the function's name.
  std::string text = {};
  std::vector<Expression> operands = {};
  uint64_t number = 0;
  // A double that is a float beside a float.
  bool adapts = false;
};

struct Statement {
  enum Kind {
    kExpression,
    kDeclare,  // The variable `number`. The expressions are its first elements.
    kIf,
    kFor,  // `other` is the first clause. The expressions are the condition, then the third clause.
    kWhile,
    kDoWhile,
    kEndless,
    kBreak,
    kContinue,
    kReturn,
    kDefine,  // The function `number`.
  };

  Kind kind = kExpression;
  std::vector<Expression> expressions = {};
  std::vector<Statement> body = {};
  std::vector<Statement> other = {};
  size_t number = 0;
  // Of its expressions. `Print` sets it.
  int line = 0;
};

struct Function {
  std::optional<Type> result;
  std::vector<size_t> parameters;
  std::vector<Statement> body;
};

struct Model {
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<Statement> body;
  std::string text;
};

// The type in which C++ would add the two, except where one adapts.
Type SumType(const Expression& a, const Expression& b);

inline std::string VariableName(size_t number) { return "v" + std::to_string(number); }

// Sets `text`, with no more parentheses than C needs.
void Print(Model& model);

// A well-typed program with about this many statements. Its loops stay within the least step budget
// or are `kEndless`. Some of its runs may fail.
Model RandomModel(uint64_t seed, int statements);

}  // namespace variate::program::model

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_MODEL_H_
