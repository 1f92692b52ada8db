#include "kernels/program/typed_tree.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/program/ir.h"

namespace variate::program {
namespace {

bool IsConstant(const Node* node) { return node->kind == Node::kConstant; }

bool AllAdapt(std::span<const Node* const> values) {
  return std::ranges::all_of(
      values, [](const Node* value) { return value->adapts || !Has(kReals, *value->type); });
}

// A literal that is a float only because of its neighbour must not turn into 0 or infinity unseen.
void RefuseLostLiteral(const Node& value, Type type) {
  if (!value.adapts || type != Type::kFloat32) return;
  const double size = std::abs(std::bit_cast<double>(value.bits));
  const auto narrow = static_cast<float>(size);
  if (narrow != size && (narrow == 0 || std::isinf(narrow))) {
    Fail(value.at, size, " is outside the range of the float beside it; widen that with double()");
  }
}

}  // namespace

std::string_view NameOf(Type type) {
  constexpr std::string_view kNames[kTypeCount] = {"bool", "float", "double", "int",
                                                   "long", "uint",  "ulong"};
  return kNames[static_cast<int>(type)];
}

bool IsWide(Type type) { return SizeOf(DtypeOf(type)) == 8; }

Type CommonType(std::span<const Node* const> values) {
  const auto has = [&](Type type) {
    return std::ranges::any_of(
        values, [=](const Node* value) { return value->type == type && !value->adapts; });
  };
  if (has(Type::kFloat64)) return Type::kFloat64;
  if (has(Type::kFloat32)) return Type::kFloat32;
  if (std::ranges::any_of(values, &Node::adapts)) return Type::kFloat64;
  for (const Type type : {Type::kUint64, Type::kInt64, Type::kUint32}) {
    if (has(type)) return type;
  }
  return Type::kInt32;
}

std::string Spell(const Node& constant) {
  return VisitType(*constant.type,
                   [&]<typename T>(T) { return absl::StrCat(+FromBits<T>(constant.bits)); });
}

Node* TypedTree::Make(Node::Kind kind, Position at, std::optional<Type> type) {
  Node& node = nodes_.emplace_back();
  node.kind = kind;
  node.at = at;
  node.type = type;
  return &node;
}

void TypedTree::Include(Node& whole, const Node& part, Position at) {
  whole.height = std::max(whole.height, part.height + 1);
  whole.size += part.size;
  if (whole.height > kMaxExpandedHeight) {
    Fail(at, "with each call expanded, this is nested more than ", kMaxExpandedHeight,
         " deep; use fewer levels of functions");
  }
  if (whole.size > kMaxExpandedNodes) {
    Fail(at, "with each call expanded, the program has more than ", kMaxExpandedNodes,
         " parts; call a function in a loop instead of many times over");
  }
}

void TypedTree::Adopt(Node& parent, const Node* child) {
  parent.children.push_back(child);
  Include(parent, *child, child->at);
}

Node* TypedTree::Constant(Position at, Type type, uint64_t bits) {
  Node* constant = Make(Node::kConstant, at, type);
  constant->bits = bits;
  return constant;
}

Symbol& TypedTree::Linked(const Program& program) {
  Function& function = functions.emplace_back();
  function.linked = &program;
  function.body = Make(Node::kSequence, {});
  const auto add = [&](std::string_view name, Type type, bool is_array) {
    Symbol& parameter = symbols.emplace_back();
    parameter.name = name;
    parameter.type = type;
    parameter.shape.resize(is_array ? 1 : 0);
    parameter.is_alias = parameter.is_written = true;
    function.parameters.push_back(&parameter);
  };
  add(program.inputs[0].name, program.inputs[0].type, true);
  for (const Output& output : program.outputs) add(output.name, output.type, !output.shape.empty());
  Symbol& symbol = symbols.emplace_back();
  symbol.kind = Symbol::kFunction;
  symbol.name = "model";
  symbol.function = &function;
  return symbol;
}

const Node* TypedTree::Convert(const Node* value, Type type) {
  if (value->type == type && !value->adapts) return value;
  if (type == Type::kBool) {
    const Node* operands[] = {value, Constant(value->at, *value->type, 0)};
    return Operate(value->at, Op::kNotEqual, *value->type, operands);
  }
  if (IsConstant(value)) {
    return Constant(value->at, type, EvaluateCast(type, *value->type, value->bits));
  }
  Node* cast = Make(Node::kCast, value->at, type);
  Adopt(*cast, value);
  return cast;
}

const Node* TypedTree::Operate(Position at, Op op, Type type, std::span<const Node* const> operands,
                               Node::Kind kind) {
  const bool is_test = kOperations[static_cast<int>(op)].result == Operation::kTruth;
  Node* node = Make(kind, at, is_test ? Type::kBool : type);
  node->bits = static_cast<uint64_t>(op);
  for (const Node* operand : operands) {
    RefuseLostLiteral(*operand, type);
    Adopt(*node, Convert(operand, type));
  }
  if (const Node* last = node->children.back(); Has(kIntegers, type) && IsConstant(last) &&
                                                last->bits == 0 &&
                                                (op == Op::kDivide || op == Op::kRemainder)) {
    Fail(at, "integer division by zero");
  }
  if (!std::ranges::all_of(node->children, IsConstant)) return node;

  std::vector<uint64_t> values;
  values.reserve(operands.size());
  for (const Node* child : node->children) values.push_back(child->bits);
  if (kind == Node::kMirrored) std::ranges::reverse(values);
  Node* folded = Constant(at, *node->type, Evaluate(op, type, values));
  folded->adapts = folded->type == Type::kFloat64 && AllAdapt(operands);
  return folded;
}

const Node* TypedTree::Choose(Position at, const Node* condition, const Node* chosen,
                              const Node* other) {
  const Node* arms[] = {chosen, other};
  const Type type = chosen->type == other->type ? *chosen->type : CommonType(arms);
  for (const Node* arm : arms) RefuseLostLiteral(*arm, type);
  condition = Convert(condition, Type::kBool);
  if (IsConstant(condition)) {
    const Node* taken = Convert(arms[condition->bits == 0], type);
    if (!IsConstant(taken)) return taken;
    Node* folded = Constant(at, type, taken->bits);
    folded->adapts = type == Type::kFloat64 && AllAdapt(arms);
    return folded;
  }
  Node* choice = Make(Node::kChoice, at, type);
  Adopt(*choice, condition);
  for (const Node* arm : arms) Adopt(*choice, Convert(arm, type));
  return choice;
}

}  // namespace variate::program
