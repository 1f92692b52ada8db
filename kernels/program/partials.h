// The derivatives of the table of operations, for both modes of differentiation.
#ifndef VARIATE_KERNELS_PROGRAM_PARTIALS_H_
#define VARIATE_KERNELS_PROGRAM_PARTIALS_H_

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "kernels/program/ir.h"

namespace variate::program {

// Something that makes instructions.
class Arithmetic {
 public:
  virtual ~Arithmetic() = default;

  virtual Type TypeOf(Register value) const = 0;
  virtual std::optional<uint64_t> ConstantOf(Register value) const = 0;
  virtual Register Constant(Type type, uint64_t bits) = 0;
  virtual Register Operate(Op op, std::vector<Register> operands) = 0;
  virtual Register Select(Register condition, Register chosen, Register other) = 0;

  Register Number(Type type, double value) {
    return Constant(type, EvaluateCast(type, Type::kFloat64, ToBits(value)));
  }

  // `value`, or zero if `factor` is.
  Register ZeroWith(Register factor, Register value) {
    const Register zero = Number(TypeOf(factor), 0);
    return Select(Operate(Op::kEqual, {factor, zero}), zero, value);
  }

  // The product, or zero if `factor` is zero even though `partial` is not finite.
  Register GuardedProduct(Register factor, Register partial) {
    const Type type = TypeOf(factor);
    const Register product = Operate(Op::kMultiply, {factor, partial});
    const std::optional<uint64_t> bits = ConstantOf(partial);
    if (bits && std::isfinite(FromBits<double>(EvaluateCast(Type::kFloat64, type, *bits))))
      return product;
    return ZeroWith(factor, product);
  }
};

// The derivative of a real `result` by operand `which`. Absent if it is zero wherever it exists. At
// a tie, `max` follows its first operand and `min` its second, so their sum's derivative is right.
// Where the slope is infinite and the result is not, as for the root of zero, it counts as zero.
std::optional<Register> PartialOf(Arithmetic& arithmetic, Op op, std::span<const Register> operands,
                                  Register result, size_t which);

// Whether an infinite operand `which` can give a finite result, whose slope is then zero.
bool LevelsOff(Op op, size_t which);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_PARTIALS_H_
