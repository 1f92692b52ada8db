#include "kernels/reduce/transform.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "kernels/program/compile.h"
#include "kernels/program/lexer.h"
#include "kernels/program/walk.h"
#include "kernels/reduce/sweep_work.h"

namespace variate {
namespace {

using program::Kind;
using program::Program;

constexpr size_t kMaxExpressionBytes = 16 << 10;
// The CPU reads the parameters from inputs of their own.
constexpr size_t kMaxArrays = program::kMaxInputs - kTransformParameters;

template <typename... Part>
absl::Status Invalid(const Part&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("transform: ", parts...));
}

std::string_view TypeName(Dtype dtype) {
  constexpr std::string_view kNames[] = {"float", "double", "int", "long", "uint", "ulong"};
  return kNames[static_cast<int>(dtype) - 1];
}

// All on one line.
absl::StatusOr<std::string> Declarations(std::optional<Dtype> values,
                                         const Transform::Arrays& arrays) {
  if (arrays.size() > kMaxArrays) {
    return Invalid(arrays.size(), " arrays are not allowed: the most is ", kMaxArrays);
  }
  std::string text =
      absl::StrCat("param ", TypeName(values.value_or(Dtype::kInt32)), values ? " x" : " _",
                   " = 0; param long row = 0, column = 0, index = 0; ");
  for (const auto& [name, array] : arrays) {
    const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    std::string declaration = absl::StrCat("input ", TypeName(array.dtype), " ", name);
    for (size_t axis = 0; axis < std::min<size_t>(array.shape.size(), program::kMaxRank); ++axis) {
      declaration += "[]";
    }
    absl::StrAppend(&text, declaration, "; ");
    if (!std::ranges::all_of(name, is_plain) || name.starts_with('_') ||
        !program::Compile(text + "output int _result;").ok()) {
      return Invalid("the array name \"", absl::CHexEscape(name.substr(0, program::kMaxTokenBytes)),
                     "\" is not allowed: it must be a name that starts with a letter, and no "
                     "keyword, x, row, column or index");
    }
  }
  return text;
}

// Whatever passes stays inside the brackets that are put around it.
absl::Status CheckIsOneExpression(const std::string& text) {
  try {
    int depth = 0;
    program::Token last;
    for (const program::Token& token : program::Tokenize(text)) {
      depth += (token.text == "(") - (token.text == ")");
      if (depth < 0 || token.text == ";" || token.text == "{" || token.text == "}") {
        program::Fail(token.at, "unexpected '", token.text, "': a transform is one expression");
      }
      if (token.kind == program::Token::kEnd &&
          (depth > 0 || last.kind == program::Token::kEnd ||
           (last.kind == program::Token::kSymbol && last.text != ")" && last.text != "]"))) {
        program::Fail(last.at, "the expression is not complete");
      }
      last = token;
    }
  } catch (const program::CompileError& error) {
    return Invalid(program::Describe(error, text));
  }
  return absl::OkStatus();
}

// `before` has one line, which errors do not count.
absl::StatusOr<std::shared_ptr<const Program>> CompileAround(std::string_view before,
                                                             std::string_view expression,
                                                             std::string_view after) {
  auto compiled = program::Compile(absl::StrCat(before, "(\n", expression, "\n)", after));
  if (compiled.ok()) return compiled;
  const std::string_view message = absl::StripPrefix(compiled.status().message(), "line ");
  const size_t comma = message.find(',');
  int line = 0;
  if (absl::SimpleAtoi(message.substr(0, comma), &line) && line > 1 &&
      line <= std::ranges::count(expression, '\n') + 2) {
    return Invalid("line ", line - 1, message.substr(comma));
  }
  const std::string_view first_line = message.substr(0, message.find('\n'));
  return Invalid(first_line.substr(first_line.find(": ") + 2));
}

}  // namespace

absl::StatusOr<Transform> Transform::Of(std::string_view expression, std::optional<Dtype> values,
                                        Arrays arrays) {
  if (expression.size() > kMaxExpressionBytes) {
    return Invalid("an expression of ", expression.size(), " bytes is not allowed: the most is ",
                   kMaxExpressionBytes);
  }
  const std::string text = program::Normalize(expression);
  ABSL_RETURN_IF_ERROR(CheckIsOneExpression(text));
  ABSL_ASSIGN_OR_RETURN(const std::string declarations, Declarations(values, arrays));

  // The language cannot name an expression's type, but a comparison with an int is made in it.
  ABSL_ASSIGN_OR_RETURN(
      const std::shared_ptr<const Program> probe,
      CompileAround(declarations + "param int _probe; output bool _result = ", text, " < _probe;"));
  bool draws = false;
  Dtype dtype = Dtype::kFloat64;
  ForEachInstruction(probe->body, [&](const program::Instruction& each) {
    draws |= each.kind == Kind::kDraw || each.kind == Kind::kOffset;
    if (each.kind == Kind::kOperation) dtype = DtypeOf(probe->registers[each.operands[0]]);
  });
  if (draws) return Invalid("draws and `offset` are not allowed: reduce a program instead");
  ABSL_ASSIGN_OR_RETURN(
      std::shared_ptr<const Program> compiled,
      CompileAround(absl::StrCat(declarations, "output ", TypeName(dtype), " _result = "), text,
                    ";"));
  return Bind(std::move(compiled), std::move(arrays));
}

absl::StatusOr<Transform> Transform::Times(Dtype values, Array factors) {
  const auto is_unsigned = [](Dtype dtype) { return dtype >= Dtype::kUint32; };
  const bool both_unsigned = is_unsigned(values) && is_unsigned(factors.dtype);
  const bool real = IsReal(values) || IsReal(factors.dtype);
  const std::string_view type = real ? "double" : both_unsigned ? "ulong" : "long";
  Arrays arrays = {{"y", std::move(factors)}};
  ABSL_ASSIGN_OR_RETURN(std::string text, Declarations(values, arrays));
  absl::StrAppend(&text, "output ", type, " _result = (", type, ")x * (", type, ")y[index];");
  if (!real) {
    absl::StrAppend(&text, "assert(abs((double)x * y[index]) < ",
                    both_unsigned ? "1.8446744e19" : "9.223372e18", ");");
  }
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<const Program> compiled, program::Compile(text));
  auto worded = std::make_shared<Program>(*compiled);
  // The caller has checked the size, so this is the only way to fail.
  for (program::Fault& fault : worded->faults) {
    fault.message = "a product of integers does not fit 64 bits: convert an array to float64";
  }
  return Bind(std::move(worded), std::move(arrays));
}

absl::StatusOr<Transform> Transform::Bind(std::shared_ptr<const Program> program, Arrays arrays) {
  Transform transform;
  ABSL_ASSIGN_OR_RETURN(transform.recipe_,
                        BindProgram({.program = std::move(program), .inputs = arrays}));
  transform.arrays_ = std::move(arrays);
  return transform;
}

absl::Status Transform::Describe(const FailedRun& failure, uint64_t index) const {
  return absl::OutOfRangeError(
      absl::StrCat("transform: ", recipe_.CauseOf(failure), " (at index ", index, ")"));
}

}  // namespace variate
