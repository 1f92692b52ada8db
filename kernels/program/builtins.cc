#include "kernels/program/builtins.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_join.h"

namespace variate::program {
namespace {

using Values = std::span<const Node* const>;

struct NamedReal {
  std::string_view name;
  double value;
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr NamedReal kNamedReals[] = {{"pi", std::numbers::pi},
                                     {"M_PI", std::numbers::pi},
                                     {"inf", kInfinity},
                                     {"INFINITY", kInfinity},
                                     {"nan", kNan},
                                     {"NAN", kNan}};

struct Builtin {
  enum Kind { kOperation, kDraw, kToBits, kFromBits, kAssert };

  Kind kind;
  // In `kOperations` or `DrawForms()`.
  size_t index = 0;
  // The types that an operation takes under this name.
  TypeSet types = kNumbers;
};

using BuiltinTable = std::map<std::string, Builtin, std::less<>>;

constexpr auto kOnlyFloat = static_cast<TypeSet>(1 << static_cast<int>(Type::kFloat32));

BuiltinTable ListBuiltins() {
  BuiltinTable table = {{"to_bits", {Builtin::kToBits}},
                        {"from_bits", {Builtin::kFromBits}},
                        {"assert", {Builtin::kAssert}}};
  for (size_t i = 0; i < std::size(kOperations); ++i) {
    const Operation& operation = kOperations[i];
    if (operation.function.empty()) continue;
    std::string name(operation.function);
    table[name] = {Builtin::kOperation, i, operation.types};
    if (!Has(operation.types, Type::kFloat32)) continue;
    // C's name for reals starts with f where integers have the plain one.
    if (operation.types == kNumbers) name.insert(0, "f");
    table.try_emplace(name, Builtin{Builtin::kOperation, i, kReals});
    table.try_emplace(name + "f", Builtin{Builtin::kOperation, i, kOnlyFloat});
  }
  for (size_t i = 0; i < DrawForms().size(); ++i) {
    const DrawForm& form = DrawForms()[i];
    const Builtin draw = {Builtin::kDraw, i};
    const bool is_default = table.try_emplace(std::string(form.name), draw).second;
    if (is_default || IsWide(form.result) || ExcludesHigh(form)) continue;
    table.try_emplace(absl::StrCat(form.name, Has(kReals, form.result) ? "f" : "32"), draw);
  }
  return table;
}

const BuiltinTable& Builtins() {
  static const absl::NoDestructor kTable(ListBuiltins());
  return *kTable;
}

Type CommonInteger(const Expression& call, Values arguments) {
  const Type type = CommonType(arguments);
  if (Has(kReals, type)) {
    Fail(call.at, "'", call.text, "' takes integers, not a ", NameOf(type),
         "; cast, as in long(x)");
  }
  return type;
}

const Node* CallOperation(TypedTree& tree, const Expression& call, const Builtin& builtin,
                          Values arguments) {
  const size_t arity = kOperations[builtin.index].arity;
  CheckArgumentCount(call, arity, arity);
  Type type = builtin.types == kIntegers ? CommonInteger(call, arguments) : CommonType(arguments);
  if (!Has(builtin.types, type)) {
    type = Has(builtin.types, Type::kFloat64) ? Type::kFloat64 : Type::kFloat32;
  }
  return tree.Operate(call.at, static_cast<Op>(builtin.index), type, arguments);
}

void CheckConstantArguments(const Expression& call, const Node& draw) {
  const DrawForm& form = DrawForms()[draw.bits];
  std::vector<uint64_t> operands;
  for (const Node* argument : draw.children) {
    if (argument->kind != Node::kConstant) return;
    operands.push_back(argument->bits);
  }
  if (ExcludesHigh(form) && Evaluate(Op::kLess, form.parameter_type, operands) == 0) {
    Fail(call.at, "integers: high is ", Spell(*draw.children[1]), ", but it must be above low, ",
         Spell(*draw.children[0]));
  }
  const Refusal refusal = form.check(operands);
  if (!refusal) return;
  std::string value = "refused";
  for (size_t i = 0; i < operands.size(); ++i) {
    if (form.parameters[i].name == refusal.parameter) value = Spell(*draw.children[i]);
  }
  Fail(call.at, call.text, ": ", refusal.parameter, " is ", value, ", but it must ",
       refusal.requirement);
}

const Node* CallDraw(TypedTree& tree, const Expression& call, size_t index, Values given) {
  std::vector<const Node*> arguments(given.begin(), given.end());
  const std::span<const FamilyParameter> parameters = DrawForms()[index].parameters;
  if (ExcludesHigh(DrawForms()[index])) {
    CheckArgumentCount(call, 1, 2);
    if (given.size() == 1) {
      arguments.insert(arguments.begin(), tree.Constant(call.at, Type::kInt32, 0));
    }
    const Type type = CommonInteger(call, arguments);
    while (DrawForms()[index].result != type) ++index;
  } else {
    const auto is_required = [](const FamilyParameter& parameter) { return !parameter.fallback; };
    CheckArgumentCount(call, std::ranges::count_if(parameters, is_required), parameters.size());
    for (const FamilyParameter& missing : parameters.subspan(given.size())) {
      arguments.push_back(tree.Constant(call.at, Type::kFloat64, ToBits(*missing.fallback)));
    }
  }
  const DrawForm& form = DrawForms()[index];
  Node* draw = tree.Make(Node::kDraw, call.at, form.result);
  draw->bits = index;
  for (const Node* argument : arguments) {
    TypedTree::Adopt(*draw, tree.Convert(argument, form.parameter_type));
  }
  CheckConstantArguments(call, *draw);
  return draw;
}

const Node* CallBitCast(TypedTree& tree, const Expression& call, bool to_bits, const Node* value) {
  const Type from = *value->type;
  if (!Has(to_bits ? kReals : kIntegers, from)) {
    Fail(call.at, "'", call.text, "' takes ", to_bits ? "a float or a double" : "a uint or a ulong",
         ", not ", NameOf(from));
  }
  const Type real = IsWide(from) ? Type::kFloat64 : Type::kFloat32;
  const Type word = IsWide(from) ? Type::kUint64 : Type::kUint32;
  const Type to = to_bits ? word : real;
  if (value->kind == Node::kConstant) {
    // A cast to the same type makes a NaN canonical.
    return tree.Constant(call.at, to, EvaluateCast(real, real, value->bits));
  }
  Node* cast = tree.Make(Node::kBitCast, call.at, to);
  TypedTree::Adopt(*cast, to_bits ? value : tree.Convert(value, word));
  return cast;
}

}  // namespace

void RefuseNamedArguments(const Expression& call) {
  const auto found = Builtins().find(call.text);
  if (found == Builtins().end() || found->second.kind != Builtin::kDraw) return;
  for (const Expression* argument : call.operands) {
    if (argument->text != "=") continue;
    const auto name = [](std::string* out, const FamilyParameter& parameter) {
      *out += parameter.name;
    };
    Fail(argument->at, "arguments have no names; give them in order: ", call.text, "(",
         absl::StrJoin(DrawForms()[found->second.index].parameters, ", ", name), ")");
  }
}

void CheckArgumentCount(const Expression& call, size_t least, size_t most) {
  const size_t count = call.operands.size();
  if (count >= least && count <= most) return;
  Fail(call.at, "'", call.text, "' takes ", least == most ? "" : absl::StrCat(least, " to "), most,
       least == 1 && most == 1 ? " argument" : " arguments", ", not ", count);
}

const Node* BuiltinValue(TypedTree& tree, const Expression& name) {
  if (name.text == "row") return tree.Make(Node::kRow, name.at, Type::kInt64);
  if (name.text == "offset") return tree.Make(Node::kOffset, name.at, Type::kUint64);
  if (name.text == "true" || name.text == "false") {
    return tree.Constant(name.at, Type::kBool, name.text == "true");
  }
  const auto* real = std::ranges::find(kNamedReals, name.text, &NamedReal::name);
  if (real == std::end(kNamedReals)) return nullptr;
  Node* constant = tree.Constant(name.at, Type::kFloat64, ToBits(ops::Canonical(real->value)));
  constant->adapts = true;
  return constant;
}

std::vector<std::string> BuiltinValueNames() {
  std::vector<std::string> names = {"row", "offset", "true", "false"};
  for (const NamedReal& real : kNamedReals) names.emplace_back(real.name);
  return names;
}

bool IsBuiltin(std::string_view name) { return Builtins().contains(name); }

const Node* BuiltinCall(TypedTree& tree, const Expression& call, Values arguments) {
  const Builtin& builtin = Builtins().find(call.text)->second;
  if (builtin.kind == Builtin::kOperation) return CallOperation(tree, call, builtin, arguments);
  if (builtin.kind == Builtin::kDraw) return CallDraw(tree, call, builtin.index, arguments);
  CheckArgumentCount(call, 1, 1);
  if (builtin.kind != Builtin::kAssert) {
    return CallBitCast(tree, call, builtin.kind == Builtin::kToBits, arguments[0]);
  }
  Node* assertion = tree.Make(Node::kAssert, call.at);
  TypedTree::Adopt(*assertion, tree.Convert(arguments[0], Type::kBool));
  return assertion;
}

std::vector<std::string> BuiltinFunctionNames() {
  std::vector<std::string> names = {"len"};
  for (const auto& [name, builtin] : Builtins()) names.push_back(name);
  return names;
}

}  // namespace variate::program
