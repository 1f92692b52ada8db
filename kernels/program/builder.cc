#include "kernels/program/builder.h"

#include <algorithm>
#include <iterator>

#include "kernels/program/walk.h"

namespace variate::program {

void Builder::Finish() {
  program_.body = std::move(leaves_);
  std::ranges::move(Close(), std::back_inserter(program_.body));
}

Instructions Builder::Close() {
  Instructions list = std::move(lists_.back());
  lists_.pop_back();
  return list;
}

void Builder::Append(Instructions instructions) {
  std::ranges::move(instructions, std::back_inserter(lists_.back()));
}

std::optional<uint64_t> Builder::ConstantOf(Register value) const {
  const auto found = constants_.find(value);
  if (found == constants_.end()) return std::nullopt;
  return found->second;
}

Register Builder::Leaf(Kind kind, Type type, uint32_t index, uint64_t bits) {
  const auto [known, is_new] = known_leaves_.try_emplace({kind, type, index, bits});
  if (is_new) {
    known->second = AddRegister(program_, type);
    leaves_.push_back({.kind = kind, .result = known->second, .index = index, .bits = bits});
    leaf_results_.insert(known->second);
    if (kind == Kind::kConstant) constants_[known->second] = bits;
  }
  return known->second;
}

Register Builder::Emit(Kind kind, Type type, std::vector<Register> operands, uint32_t index,
                       uint64_t bits) {
  const Register result = AddRegister(program_, type);
  lists_.back().push_back({kind, result, std::move(operands), index, bits});
  return result;
}

void Builder::EmitEffect(Kind kind, uint32_t index, std::vector<Register> operands) {
  lists_.back().push_back({.kind = kind, .operands = std::move(operands), .index = index});
}

Register Builder::Operate(Op op, std::vector<Register> operands) {
  const auto index = static_cast<uint32_t>(op);
  const Type type = TypeOf(operands[0]);
  const Type result = kOperations[index].result == Operation::kTruth ? Type::kBool : type;
  std::vector<uint64_t> values;
  for (const Register operand : operands) {
    if (const std::optional<uint64_t> value = ConstantOf(operand)) values.push_back(*value);
  }
  if (values.size() == operands.size()) return Constant(result, Evaluate(op, type, values));
  if (Has(kIntegers, type) && (op == Op::kAdd || op == Op::kMultiply)) {
    const uint64_t identity = op == Op::kMultiply;
    if (ConstantOf(operands[0]) == identity) return operands[1];
    if (ConstantOf(operands[1]) == identity) return operands[0];
  }
  return Emit(Kind::kOperation, result, std::move(operands), index);
}

Register Builder::Cast(Type type, Register value) {
  if (TypeOf(value) == type) return value;
  if (const std::optional<uint64_t> bits = ConstantOf(value)) {
    return Constant(type, EvaluateCast(type, TypeOf(value), *bits));
  }
  if (!leaf_results_.contains(value)) return Emit(Kind::kCast, type, {value});
  const auto [known, is_new] = known_leaves_.try_emplace({Kind::kCast, type, value, 0});
  if (is_new) {
    known->second = AddRegister(program_, type);
    leaves_.push_back({.kind = Kind::kCast, .result = known->second, .operands = {value}});
  }
  return known->second;
}

Register Builder::Select(Register condition, Register chosen, Register other) {
  if (TypeOf(chosen) == Type::kBool) {
    if (ConstantOf(other) == 0) return Operate(Op::kAnd, {condition, chosen});
    if (ConstantOf(chosen) == 1) return Operate(Op::kOr, {condition, other});
  }
  return Emit(Kind::kSelect, TypeOf(chosen), {condition, chosen, other});
}

Register Builder::NewVariable(Type type) { return AddRegister(program_, type); }

Register Builder::Read(Register variable) {
  return Emit(Kind::kCast, TypeOf(variable), {variable});
}

void Builder::Assign(Register variable, Register value) {
  lists_.back().push_back({.kind = Kind::kAssign, .result = variable, .operands = {value}});
}

uint32_t Builder::AddFault(int line, std::string message, const std::vector<Register>& details) {
  Fault& fault = program_.faults.emplace_back();
  fault.line = line;
  fault.message = std::move(message);
  for (const Register detail : details) fault.details.push_back(TypeOf(detail));
  return program_.faults.size() - 1;
}

void Builder::Require(Register condition, int line, std::string message,
                      std::vector<Register> details) {
  if (ConstantOf(condition) == 1) return;
  const uint32_t fault = AddFault(line, std::move(message), details);
  details.insert(details.begin(), condition);
  EmitEffect(Kind::kRequire, fault, std::move(details));
}

void Builder::If(Register condition, Instructions body, Instructions otherwise) {
  if (const std::optional<uint64_t> holds = ConstantOf(condition)) {
    return Append(std::move(*holds != 0 ? body : otherwise));
  }
  lists_.back().push_back({.kind = Kind::kIf,
                           .operands = {condition},
                           .body = std::move(body),
                           .otherwise = std::move(otherwise)});
}

void Builder::Enclose(Kind kind, uint32_t label) {
  Instructions body = Close();
  lists_.back().push_back({.kind = kind, .index = label, .body = std::move(body)});
}

}  // namespace variate::program
