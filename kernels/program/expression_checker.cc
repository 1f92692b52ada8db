#include "kernels/program/expression_checker.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "kernels/program/builtins.h"
#include "kernels/program/literals.h"

namespace variate::program {
namespace {

using Shape = std::span<const std::optional<uint64_t>>;

struct BinaryOperator {
  std::string_view symbol;
  Op op;
  Node::Kind kind = Node::kOperation;
};

constexpr BinaryOperator kBinaryOperators[] = {
    {"+", Op::kAdd},          {"-", Op::kSubtract},
    {"*", Op::kMultiply},     {"/", Op::kDivide},
    {"%", Op::kRemainder},    {"&", Op::kAnd},
    {"|", Op::kOr},           {"^", Op::kXor},
    {"<<", Op::kShiftLeft},   {">>", Op::kShiftRight},
    {"==", Op::kEqual},       {"!=", Op::kNotEqual},
    {"<", Op::kLess},         {">", Op::kLess, Node::kMirrored},
    {"<=", Op::kLessOrEqual}, {">=", Op::kLessOrEqual, Node::kMirrored}};

// The axes that have no index yet.
Shape ShapeOf(const Node& place) {
  return Shape(place.symbol->shape).subspan(place.children.size());
}

std::string SpellType(Type type, Shape shape) {
  std::string text(NameOf(type));
  for (const std::optional<uint64_t>& size : shape) {
    absl::StrAppend(&text, "[", size ? absl::StrCat(*size) : "", "]");
  }
  return text;
}

void RequireScalar(const Node& place) {
  if (ShapeOf(place).empty()) return;
  const Symbol& array = *place.symbol;
  Fail(place.at, "'", array.name, "' is an array, ", SpellType(array.type, array.shape),
       "; give an index for each axis, as in ", array.name,
       array.kind == Symbol::kInput ? "[row]" : "[i]", array.shape.size() > 1 ? "[j]" : "");
}

void RequireInteger(const Expression& use, const Node& operand) {
  if (!Has(kReals, *operand.type)) return;
  std::string_view advice = "cast, as in int(x), or use to_bits(x)";
  if (use.text.starts_with('^')) advice = "write pow(x, y) for a power";
  if (use.text.starts_with('%')) advice = "write fmod(x, y) for reals";
  Fail(use.at, "'", use.text, "' takes integers, not a ", NameOf(*operand.type), "; ", advice);
}

void MarkWritten(const Node& place) {
  Symbol& symbol = *place.symbol;
  if (symbol.kind == Symbol::kInput || symbol.kind == Symbol::kParameter) {
    Fail(place.at, "'", symbol.name, "' is ",
         symbol.kind == Symbol::kInput ? "an input" : "a param",
         ", which cannot be changed; copy it to a variable or an output");
  }
  if (symbol.is_unknown) {
    Fail(place.at, "'", symbol.name, "' is an unknown, which only the sampler changes; give it a ",
         "prior with '~'");
  }
  if (symbol.is_const) Fail(place.at, "'", symbol.name, "' is const, so it cannot be changed");
  symbol.is_written = true;
}

ABSL_ATTRIBUTE_NOINLINE void CheckAlias(const Symbol& parameter, const Node& place) {
  const Shape shape = ShapeOf(place);
  const auto fits = [](const auto& wanted, const auto& given) {
    return !wanted || wanted == given;
  };
  if (place.type != parameter.type || !std::ranges::equal(parameter.shape, shape, fits)) {
    Fail(place.at, "the parameter '", parameter.name, "' is ",
         SpellType(parameter.type, parameter.shape), ", but this is ",
         SpellType(*place.type, shape), "; the types must be the same",
         shape.empty() ? "" : ", and only a parameter's [] takes any size");
  }
  if (parameter.is_written) MarkWritten(place);
}

// A negative value becomes a huge one.
uint64_t Widened(const Node& constant) {
  return EvaluateCast(Type::kUint64, *constant.type, constant.bits);
}

ABSL_ATTRIBUTE_NOINLINE void CheckIndex(const Node& place, const Node& index) {
  const std::string_view name = place.symbol->name;
  if (Has(kReals, *index.type)) {
    Fail(index.at, "an index must be an integer, not a ", NameOf(*index.type),
         "; cast, as in int(x)");
  }
  const std::optional<uint64_t> size = ShapeOf(place)[0];
  if (index.kind != Node::kConstant || Widened(index) < size.value_or(uint64_t{1} << 63)) return;
  Fail(index.at, "index ", Spell(index), " is outside '", name, "'",
       size ? absl::StrCat(", whose size is ", *size) : "", "; indices start at 0");
}

}  // namespace

std::optional<Type> TypeNamed(std::string_view name) {
  for (int i = 0; i < kTypeCount; ++i) {
    if (NameOf(static_cast<Type>(i)) == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

const Node* ExpressionChecker::Check(const Expression& expression) {
  switch (expression.kind) {
    case Expression::kNumber:
      return CheckNumber(tree_, expression);
    case Expression::kName:
    case Expression::kIndex:
      return Read(expression);
    case Expression::kPrefix:
      return expression.text.size() == 2 ? Assignment(expression) : Prefix(expression);
    case Expression::kPostfix:
    case Expression::kAssignment:
      return Assignment(expression);
    case Expression::kBinary: {
      const Node* left = Value(*expression.operands[0]);
      return Binary(expression, expression.text, left, Value(*expression.operands[1]));
    }
    case Expression::kConditional:
      return Conditional(expression);
    case Expression::kCast:
      if (expression.text == "void") Fail(expression.at, "nothing can be cast to void");
      return Value(*expression.operands[0], *TypeNamed(expression.text));
    case Expression::kCall:
      return Call(expression);
    case Expression::kList:
      break;
  }
  Fail(expression.at, "a single value is needed here, without braces");
}

const Node* ExpressionChecker::Value(const Expression& expression) {
  const Node* node = Check(expression);
  if (!node->type) Fail(expression.at, "'", expression.text, "' gives no value");
  return node;
}

const Node* ExpressionChecker::Value(const Expression& expression, Type type) {
  return tree_.Convert(Value(expression), type);
}

uint64_t ExpressionChecker::IntegerConstant(const Expression& expression, std::string_view what,
                                            uint64_t least, uint64_t most) {
  const Node& value = *Value(expression);
  if (value.kind != Node::kConstant || !Has(kIntegers, *value.type)) {
    Fail(expression.at, what, " must be an integer constant: a number, or a name declared as in ",
         "'const int n = 16;'");
  }
  if (Widened(value) < least || Widened(value) > most) {
    Fail(expression.at, what, " is ", Spell(value), ", but it must be from ", least, " to ", most);
  }
  return Widened(value);
}

const Node* ExpressionChecker::Read(const Expression& expression) {
  if (expression.kind == Expression::kName && scopes_.Find(expression.text) == nullptr) {
    if (const Node* builtin = BuiltinValue(tree_, expression)) return builtin;
  }
  const Node* place = Place(expression, "only an array takes an index");
  RequireScalar(*place);
  const Symbol& symbol = *place->symbol;
  if (symbol.kind != Symbol::kConstant) return place;
  return tree_.Constant(expression.at, symbol.type, *symbol.value);
}

const Node* ExpressionChecker::Prefix(const Expression& expression) {
  const Position at = expression.at;
  const Node* operand = Value(*expression.operands[0]);
  const Type type = CommonType({&operand, 1});
  if (expression.text == "+") return operand->type == type ? operand : tree_.Convert(operand, type);
  if (expression.text == "-") return tree_.Operate(at, Op::kNegate, type, {&operand, 1});
  if (expression.text == "~") {
    RequireInteger(expression, *operand);
    const Node* operands[] = {operand, tree_.Constant(at, Type::kInt32, ToBits(-1))};
    return tree_.Operate(at, Op::kXor, type, operands);
  }
  const bool is_bool = operand->type == Type::kBool;
  const Node* operands[] = {operand, tree_.Constant(at, *operand->type, is_bool)};
  return tree_.Operate(at, is_bool ? Op::kXor : Op::kEqual, *operand->type, operands);
}

const Node* ExpressionChecker::Binary(const Expression& expression, std::string_view symbol,
                                      const Node* left, const Node* right) {
  const Position at = expression.at;
  if (symbol == "&&" || symbol == "||") {
    const Node* known = tree_.Constant(at, Type::kBool, symbol == "||");
    right = tree_.Convert(right, Type::kBool);
    return symbol == "&&" ? tree_.Choose(at, left, right, known)
                          : tree_.Choose(at, left, known, right);
  }
  const auto& [_, op, kind] = *std::ranges::find(kBinaryOperators, symbol, &BinaryOperator::symbol);
  const TypeSet types = kOperations[static_cast<int>(op)].types;
  const Node* operands[] = {left, right};
  if (!Has(types, Type::kFloat64)) {
    for (const Node* operand : operands) RequireInteger(expression, *operand);
  }
  const bool is_shift = op == Op::kShiftLeft || op == Op::kShiftRight;
  const bool keeps_type = left->type == right->type && Has(types, *left->type);
  const Type type = keeps_type ? *left->type : CommonType({operands, is_shift ? 1u : 2u});
  return tree_.Operate(at, op, type, operands, kind);
}

const Node* ExpressionChecker::Conditional(const Expression& expression) {
  const Node* condition = Value(*expression.operands[0]);
  const Node* chosen = Value(*expression.operands[1]);
  return tree_.Choose(expression.at, condition, chosen, Value(*expression.operands[2]));
}

const Node* ExpressionChecker::Assignment(const Expression& expression) {
  const Position at = expression.at;
  const Node* place =
      Place(*expression.operands[0], "only a variable or an element can be assigned to");
  RequireScalar(*place);
  MarkWritten(*place);
  const Node* value = expression.operands.size() == 2 ? Value(*expression.operands[1])
                                                      : tree_.Constant(at, Type::kInt32, 1);
  Node* assignment = tree_.Make(Node::kAssign, at, place->type);
  if (expression.text != "=") {
    assignment->kind = expression.kind == Expression::kPostfix ? Node::kPostfix : Node::kUpdate;
    value = Binary(expression, expression.text.substr(0, expression.text.size() - 1),
                   tree_.Make(Node::kOldValue, at, place->type), value);
  }
  TypedTree::Adopt(*assignment, place);
  TypedTree::Adopt(*assignment, tree_.Convert(value, *place->type));
  return assignment;
}

const Node* ExpressionChecker::Call(const Expression& call) {
  scopes_.RefuseEarlyCall(call);
  Symbol* symbol = scopes_.Find(call.text);
  if (symbol != nullptr && symbol->kind == Symbol::kFunction) return CallDefined(call, *symbol);
  if (call.text == "len") return Length(call);
  if (!IsBuiltin(call.text)) {
    if (symbol == nullptr) scopes_.FailUnknown(call);
    Fail(call.at, "'", call.text,
         "' is not a function; an index goes in [], and a product needs *");
  }
  RefuseNamedArguments(call);
  std::vector<const Node*> arguments;
  arguments.reserve(call.operands.size());
  for (const Expression* operand : call.operands) arguments.push_back(Value(*operand));
  return BuiltinCall(tree_, call, arguments);
}

const Node* ExpressionChecker::CallDefined(const Expression& call, Symbol& callee) {
  const Function& function = *callee.function;
  if (function.body == nullptr) {
    Fail(call.at, "'", call.text, "' calls itself, and there is no recursion; use a loop");
  }
  CheckArgumentCount(call, function.parameters.size(), function.parameters.size());
  Node* node = tree_.Make(Node::kCall, call.at, function.result);
  node->symbol = &callee;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Symbol& parameter = *function.parameters[i];
    if (parameter.is_alias) {
      const Node* place =
          Place(*call.operands[i], absl::StrCat("the parameter '", parameter.name, "' of '",
                                                callee.name, "' needs a variable or an array"));
      CheckAlias(parameter, *place);
      TypedTree::Adopt(*node, place);
    } else {
      TypedTree::Adopt(*node, Value(*call.operands[i], parameter.type));
    }
  }
  TypedTree::Include(*node, *function.body, call.at);
  if (function.last_value != nullptr) TypedTree::Include(*node, *function.last_value, call.at);
  return node;
}

const Node* ExpressionChecker::Length(const Expression& call) {
  CheckArgumentCount(call, 1, 2);
  constexpr std::string_view kNeed = "'len' takes an array, as in len(x) or len(grid, 1)";
  const Node* place = Place(*call.operands[0], kNeed);
  const Shape shape = ShapeOf(*place);
  if (shape.empty()) Fail(place->at, kNeed);
  const uint64_t axis = call.operands.size() == 1
                            ? 0
                            : IntegerConstant(*call.operands[1], "the axis", 0, shape.size() - 1);
  if (shape[axis] && place->children.empty()) {
    return tree_.Constant(call.at, Type::kInt64, *shape[axis]);
  }
  Node* extent = tree_.Make(Node::kExtent, call.at, Type::kInt64);
  extent->bits = axis;
  TypedTree::Adopt(*extent, place);
  return extent;
}

Node* ExpressionChecker::Place(const Expression& expression, std::string_view need) {
  if (expression.kind == Expression::kIndex) {
    Node* place = Place(*expression.operands[0], "only an array takes an index");
    AddIndex(*place, *expression.operands[1]);
    return place;
  }
  if (expression.kind != Expression::kName) Fail(expression.at, need);
  Symbol* symbol = scopes_.Find(expression.text);
  if (symbol == nullptr) {
    if (BuiltinValue(tree_, expression) == nullptr) scopes_.FailUnknown(expression);
    Fail(expression.at, "'", expression.text, "' is a built-in value; ", need);
  }
  if (symbol->kind == Symbol::kFunction) {
    Fail(expression.at, "'", symbol->name, "' is a function; call it, as in ", symbol->name,
         "(...)");
  }
  Node* place = tree_.Make(Node::kPlace, expression.at, symbol->type);
  place->symbol = symbol;
  return place;
}

void ExpressionChecker::AddIndex(Node& place, const Expression& index) {
  if (ShapeOf(place).empty()) {
    Fail(index.at, "'", place.symbol->name,
         place.children.empty() ? "' is not an array" : "' has no more axes to index");
  }
  const Node* value = Value(index);
  CheckIndex(place, *value);
  TypedTree::Adopt(place, tree_.Convert(value, CommonType({&value, 1})));
}

}  // namespace variate::program
