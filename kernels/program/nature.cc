#include "kernels/program/nature.h"

namespace variate::program {

Nature::Facts Nature::Of(Register value) {
  // Operands come before their results, so this needs no recursion.
  while (facts_.size() <= value) facts_.push_back(Derive(facts_.size()));
  return facts_[value];
}

Nature::Facts Nature::Derive(Register value) const {
  const Algebra::Definition& made = algebra_.DefinitionOf(value);
  if (made.kind == Kind::kConstant || !Has(kReals, algebra_.TypeOf(value))) return {};
  Facts facts = {.is_active = made.kind == Kind::kAssign || made.kind == Kind::kLoadLocal ||
                              (made.kind == Kind::kLoadInput && made.index == 0)};
  bool has_free_part = facts.is_active;
  for (const Register operand : made.operands) {
    const Facts& each = facts_[operand];
    facts.is_active |= each.is_active;
    facts.may_be_infinite |= each.may_be_infinite;
    has_free_part |= each.is_active && !each.may_be_held;
  }
  facts.may_be_held = !has_free_part;
  if (made.kind != Kind::kOperation) return facts;

  const auto op = static_cast<Op>(made.index);
  const bool first = facts_[made.operands.front()].may_be_held;
  const bool last = facts_[made.operands.back()].may_be_held;
  if (op == Op::kMultiply) facts.may_be_held |= first || last;
  if (op == Op::kDivide || op == Op::kPow) facts.may_be_held |= first;
  if (op == Op::kDivide) facts.may_be_infinite |= last;
  if (op == Op::kPow || op == Op::kLog || op == Op::kLog1p || op == Op::kLog2 || op == Op::kLog10) {
    facts.may_be_infinite |= first;
  }
  return facts;
}

}  // namespace variate::program
