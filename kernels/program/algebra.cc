#include "kernels/program/algebra.h"

#include <algorithm>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

Instruction Assignment(Register variable, Register value) {
  return {Kind::kAssign, variable, {value}};
}

}  // namespace

std::optional<uint64_t> Algebra::ConstantOf(Register value) const {
  if (definitions_[value].kind != Kind::kConstant) return std::nullopt;
  return definitions_[value].bits;
}

bool Algebra::Is(Register value, double number) const {
  return ConstantOf(value) == EvaluateCast(TypeOf(value), Type::kFloat64, ToBits(number));
}

bool Algebra::IsOperation(Register value, Op op) const {
  return definitions_[value].kind == Kind::kOperation &&
         definitions_[value].index == static_cast<uint32_t>(op);
}

Register Algebra::NewVariable(Type type) {
  definitions_.push_back({.depth = depth(), .varies = Has(kReals, type)});
  return AddRegister(program_, type);
}

Register Algebra::Share(Type type, Definition definition, size_t least_depth) {
  const auto& [kind, operands, index, bits, home, uses, varies] = definition;
  definition.depth = least_depth;
  definition.varies = kind == Kind::kLoadLocal || (kind == Kind::kLoadInput && index == 0);
  for (const Register each : operands) {
    definition.depth = std::max(home, definitions_[each].depth);
    definition.varies |= definitions_[each].varies;
  }
  Key key = {kind, type, index, bits, operands};
  for (const Scope& scope : scopes_) {
    if (const auto found = scope.known.find(key); found != scope.known.end()) return found->second;
  }
  Instruction made = {kind, 0, operands, index, bits};
  if (const auto op = static_cast<Op>(index);
      kind == Kind::kOperation && Has(kReals, type) && (op == Op::kLarger || op == Op::kSmaller)) {
    // This choice ignores the sign of a zero, and shares its comparison with the derivative.
    const Register a = operands[0];
    const Register b = operands[1];
    Register takes_b = op == Op::kLarger ? Plain(Op::kLess, {a, b}) : Plain(Op::kLess, {b, a});
    if (const Register is_nan = Plain(Op::kIsNan, {b}); ConstantOf(is_nan) != 0) {
      takes_b = Plain(Op::kOr, {takes_b, is_nan});
    }
    made = {Kind::kSelect, 0, {takes_b, b, a}};
  }
  const Register result = made.result = NewVariable(type);
  for (size_t i = 0; i < operands.size(); ++i) {
    ++definitions_[operands[i]].uses;
    // Whether a product is fused must not depend on its other uses, so that a replay has its bits.
    if (kind == Kind::kOperation && index == static_cast<uint32_t>(Op::kAdd) && Has(kReals, type) &&
        IsOperation(operands[i], Op::kMultiply) && definitions_[operands[i]].depth == home) {
      made.index = static_cast<uint32_t>(Op::kFma);
      made.operands = definitions_[operands[i]].operands;
      made.operands.push_back(operands[1 - i]);
    }
  }
  scopes_[home].list.push_back(std::move(made));
  scopes_[home].known.emplace(std::move(key), result);
  definitions_[result] = std::move(definition);
  return result;
}

Register Algebra::Constant(Type type, uint64_t bits) {
  return Share(type, {.kind = Kind::kConstant, .bits = bits});
}

Register Algebra::Plain(Op op, std::vector<Register> operands) {
  const auto index = static_cast<uint32_t>(op);
  const Type type = TypeOf(operands[0]);
  const Type result = kOperations[index].result == Operation::kTruth ? Type::kBool : type;
  std::vector<uint64_t> values;
  for (const Register operand : operands) {
    if (const std::optional<uint64_t> value = ConstantOf(operand)) values.push_back(*value);
  }
  if (values.size() == operands.size()) return Constant(result, Evaluate(op, type, values));
  for (size_t i = 0; i < 2 && (op == Op::kAdd || op == Op::kMultiply); ++i) {
    if (Is(operands[i], op == Op::kAdd ? 0 : 1)) return operands[1 - i];
  }
  return Share(result, {Kind::kOperation, std::move(operands), index});
}

Register Algebra::Operate(Op op, std::vector<Register> operands) {
  const Type type = TypeOf(operands[0]);
  if (!Has(kReals, type)) return Plain(op, std::move(operands));
  const Register a = operands.front();
  const Register b = operands.back();
  if (op == Op::kAdd) return Add(a, b);
  if (op == Op::kNegate) return Multiply(Number(type, -1), a);
  if (op == Op::kSubtract) return Add(a, Multiply(Number(type, -1), b));
  if (op == Op::kMultiply) return Multiply(a, b);
  if (op == Op::kDivide) return Divide(a, b);
  if (op == Op::kLess && IsOperation(a, Op::kMagnitude) && Is(b, 0))
    return Constant(Type::kBool, 0);
  if (op == Op::kPow && Is(b, 2)) return Multiply(a, a);
  return Plain(op, std::move(operands));
}

Algebra::Factors Algebra::Factor(Register value, size_t depth) {
  const Register one = Number(TypeOf(value), 1);
  const Definition& definition = definitions_[value];
  if (definition.depth < depth) return {value, one};
  if (IsOperation(value, Op::kMultiply) && definitions_[definition.operands[0]].depth < depth) {
    return {definition.operands[0], definition.operands[1]};
  }
  return {one, value};
}

Register Algebra::Multiply(Register a, Register b) {
  const size_t depth = std::max(definitions_[a].depth, definitions_[b].depth);
  if (depth == 0) return Plain(Op::kMultiply, {a, b});
  const Factors left = Factor(a, depth);
  const Factors right = Factor(b, depth);
  const Register outer = Multiply(left.outer, right.outer);
  const auto [first, second] = std::minmax(left.inner, right.inner);
  return Plain(Op::kMultiply, {outer, Plain(Op::kMultiply, {first, second})});
}

Register Algebra::Divide(Register a, Register b) {
  if (Is(b, 1)) return a;
  if (definitions_[a].depth == definitions_[b].depth) return Plain(Op::kDivide, {a, b});
  return Multiply(a, Plain(Op::kDivide, {Number(TypeOf(b), 1), b}));
}

Register Algebra::Add(Register a, Register b) {
  if (const size_t depth = definitions_[a].depth; depth > 0 && depth == definitions_[b].depth) {
    const Factors left = Factor(a, depth);
    const Factors right = Factor(b, depth);
    if (left.inner == right.inner) return Multiply(Add(left.outer, right.outer), left.inner);
  }
  // Terms from outside come together. One that depends on the point is no exact number anyway.
  for (const auto& [outer, sum] : {std::pair(a, b), std::pair(b, a)}) {
    const size_t depth = definitions_[sum].depth;
    if (definitions_[outer].depth >= depth || !IsOperation(sum, Op::kAdd)) continue;
    const std::vector<Register> terms = definitions_[sum].operands;
    for (int i = 0; i < 2; ++i) {
      if (definitions_[terms[i]].depth < depth && definitions_[terms[i]].varies &&
          IsOperation(terms[1 - i], Op::kMultiply)) {
        return Plain(Op::kAdd, {Add(outer, terms[i]), terms[1 - i]});
      }
    }
  }
  return Plain(Op::kAdd, {a, b});
}

Register Algebra::Select(Register condition, Register chosen, Register other) {
  if (const std::optional<uint64_t> holds = ConstantOf(condition)) return *holds ? chosen : other;
  if (chosen == other) return chosen;
  return Share(TypeOf(chosen), {Kind::kSelect, {condition, chosen, other}});
}

Register Algebra::Cast(Type type, Register value) {
  if (TypeOf(value) == type) return value;
  if (const std::optional<uint64_t> bits = ConstantOf(value)) {
    return Constant(type, EvaluateCast(type, TypeOf(value), *bits));
  }
  return Share(type, {Kind::kCast, {value}});
}

Register Algebra::Pin(Kind kind, Type type, std::vector<Register> operands, uint32_t index,
                      uint64_t bits) {
  const Register result = NewVariable(type);
  scopes_.back().list.push_back({kind, result, std::move(operands), index, bits});
  return result;
}

void Algebra::Effect(Kind kind, uint32_t index, std::vector<Register> operands) {
  scopes_.back().list.push_back({.kind = kind, .operands = std::move(operands), .index = index});
}

Register Algebra::Read(Register variable) { return Pin(Kind::kCast, TypeOf(variable), {variable}); }

void Algebra::Assign(Register variable, Register value) {
  scopes_.back().list.push_back(Assignment(variable, value));
}

Instructions Algebra::Close() {
  Instructions list = std::move(scopes_.back().list);
  scopes_.pop_back();
  return list;
}

Algebra::Values Algebra::Branch(Register condition, Arm chosen, Arm other) {
  Values values = chosen.values;
  values.insert(other.values.begin(), other.values.end());
  for (auto& [key, value] : values) {
    const Register zero = Constant(TypeOf(value), 0);
    value = NewVariable(TypeOf(value));
    for (Arm* arm : {&chosen, &other}) {
      arm->body.push_back(Assignment(value, arm->values.try_emplace(key, zero).first->second));
    }
  }
  scopes_.back().list.push_back({.kind = Kind::kIf,
                                 .operands = {condition},
                                 .body = std::move(chosen.body),
                                 .otherwise = std::move(other.body)});
  for (auto& [key, value] : values) value = Read(value);
  return values;
}

uint32_t Algebra::NewLabel(int line) {
  program_.label_lines.push_back(line);
  return program_.label_lines.size() - 1;
}

void Algebra::LeaveUnless(Register condition, uint32_t label) {
  scopes_.back().list.push_back({.kind = Kind::kIf,
                                 .operands = {condition},
                                 .otherwise = {{.kind = Kind::kLeave, .index = label}}});
}

void Algebra::DropChecksOfLast() {
  Instructions& list = scopes_.back().list;
  Instruction& last =
      *std::ranges::find_if(list.rbegin(), list.rend(), IsControl, &Instruction::kind);
  for (Instructions* nested : {&last.body, &last.otherwise}) {
    ReplaceEach(*nested, [](Instruction each, Instructions& kept) {
      if (each.kind != Kind::kRequire) kept.push_back(std::move(each));
    });
  }
}

}  // namespace variate::program
