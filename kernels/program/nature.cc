#include "kernels/program/nature.h"

namespace variate::program {

Nature::Facts Nature::Of(Register value) {
  // Operands come before their results, so this needs no recursion.
  while (facts_.size() <= value) facts_.push_back(Derive(facts_.size()));
  return facts_[value];
}

Nature::Facts Nature::Derive(Register value) const {
  const Algebra::Definition& made = algebra_.DefinitionOf(value);
  if (made.kind == Kind::kConstant) return {};
  Facts facts = {.is_active = made.kind == Kind::kAssign || made.kind == Kind::kLoadLocal ||
                              (made.kind == Kind::kLoadInput && made.index == 0)};
  for (const Register operand : made.operands) {
    facts.is_active |= facts_[operand].is_active;
    facts.may_be_infinite |= facts_[operand].may_be_infinite;
  }
  if (!Has(kReals, algebra_.TypeOf(value))) return {};
  facts.may_be_zero = !facts.is_active;
  if (made.kind != Kind::kOperation) return facts;

  const bool first = facts_[made.operands.front()].may_be_zero;
  const bool last = facts_[made.operands.back()].may_be_zero;
  switch (static_cast<Op>(made.index)) {
    case Op::kMultiply:
      facts.may_be_zero |= first || last;
      break;
    case Op::kDivide:
      facts.may_be_zero |= first;
      facts.may_be_infinite |= last;
      break;
    case Op::kPow:
    case Op::kLog:
    case Op::kLog2:
    case Op::kLog10:
      facts.may_be_zero |= first;
      facts.may_be_infinite |= first;
      break;
    default:
      break;
  }
  return facts;
}

}  // namespace variate::program
