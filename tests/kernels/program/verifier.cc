#include "tests/kernels/program/verifier.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

void Require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

// For each register and then each local, whether all paths to here have written it. Where no path
// leads, all have.
using Written = std::vector<bool>;

void Meet(Written& into, const Written& other) {
  for (size_t i = 0; i < into.size(); ++i) into[i] = into[i] && other[i];
}

class Verifier {
 public:
  explicit Verifier(const Program& program)
      : program_(program), unreached_(program.registers.size() + program.locals.size(), true) {}

  void Verify() {
    size_t count = 0;
    std::set<Register> results;
    ForEachInstruction(program_.body, [&](const Instruction& instruction) {
      ++count;
      if (instruction.kind == Kind::kAssign) {
        variables_.insert(instruction.result);
      } else if (HasResult(instruction.kind)) {
        Require(results.insert(instruction.result).second, "a result has one instruction");
      }
    });
    Require(count <= kMaxInstructions, "instructions are limited");
    for (const Register variable : variables_) {
      Require(!results.contains(variable), "only kAssign writes a variable");
    }
    size_t bytes = 0;
    for (const Local& local : program_.locals) bytes += local.size * SizeOf(DtypeOf(local.type));
    Require(bytes <= kMaxLocalBytes, "arrays are limited");
    Require(!program_.outputs.empty(), "there is an output");

    Written written(unreached_.size());
    Visit(program_.body, written);
    for (const Output& output : program_.outputs) {
      const bool is_scalar = output.shape.empty();
      Require(!is_scalar || variables_.contains(output.holder), "a scalar output is a variable");
      Require(written.at(is_scalar ? output.holder : SlotOf(output.holder)), "outputs are written");
      Require(
          output.type == (is_scalar ? TypeOf(output.holder) : program_.locals[output.holder].type),
          "an output has its holder's type");
    }
  }

 private:
  Type TypeOf(Register value) const { return program_.registers.at(value); }
  size_t SlotOf(uint32_t local) const { return program_.registers.size() + local; }

  void RequireOperands(const Instruction& instruction, const std::vector<Type>& types) const {
    Require(
        std::ranges::equal(instruction.operands, types, {}, [&](Register r) { return TypeOf(r); }),
        "operands have the right types");
  }

  // Gives the type that the result must have, if it is fixed.
  std::optional<Type> CheckTypes(const Instruction& instruction) const {
    const uint32_t index = instruction.index;
    const auto operand = [&](size_t i) { return TypeOf(instruction.operands.at(i)); };
    switch (instruction.kind) {
      case Kind::kParameter:
        return program_.parameters.at(index).type;
      case Kind::kStepBudget:
        return Type::kUint32;
      case Kind::kExtent:
        Require(instruction.bits < program_.inputs.at(index).shape.size(), "the axis exists");
        return Type::kInt64;
      case Kind::kRow:
        return Type::kInt64;
      case Kind::kOffset:
        return Type::kUint64;
      case Kind::kOperation:
        Require(Has(kOperations[index].types, operand(0)), "the operation takes the type");
        RequireOperands(instruction, std::vector(kOperations[index].arity, operand(0)));
        return kOperations[index].result == Operation::kTruth ? Type::kBool : operand(0);
      case Kind::kBitCast:
        Require(SizeOf(DtypeOf(operand(0))) == SizeOf(DtypeOf(TypeOf(instruction.result))),
                "a bit cast keeps the width");
        return std::nullopt;
      case Kind::kSelect:
        RequireOperands(instruction, {Type::kBool, operand(1), operand(1)});
        return operand(1);
      case Kind::kAssign:
        return operand(0);
      case Kind::kLoadInput:
        RequireOperands(instruction, {Type::kInt64});
        return program_.inputs.at(index).type;
      case Kind::kLoadLocal:
        RequireOperands(instruction, {Type::kUint32});
        return program_.locals.at(index).type;
      case Kind::kDraw: {
        const DrawForm& form = DrawForms().at(index);
        const Fault& fault = program_.faults.at(instruction.bits);
        RequireOperands(instruction, std::vector(form.parameters.size(), form.parameter_type));
        RequireOperands(instruction, fault.details);
        Require(fault.draw == index, "a draw's fault names it");
        return form.result;
      }
      case Kind::kStoreLocal:
        RequireOperands(instruction, {Type::kUint32, program_.locals.at(index).type});
        return std::nullopt;
      case Kind::kRequire: {
        std::vector<Type> types = program_.faults.at(index).details;
        Require(types.size() <= kMaxFaultDetails, "details are limited");
        types.insert(types.begin(), Type::kBool);
        RequireOperands(instruction, types);
        return std::nullopt;
      }
      case Kind::kIf:
        RequireOperands(instruction, {Type::kBool});
        return std::nullopt;
      default:
        return std::nullopt;
    }
  }

  void VisitControl(const Instruction& instruction, Written& written) {
    if (instruction.kind == Kind::kIf) {
      Written other = written;
      Visit(instruction.body, written);
      Visit(instruction.otherwise, other);
      return Meet(written, other);
    }
    if (instruction.kind == Kind::kLeave) {
      Require(exits_.contains(instruction.index), "a kLeave is inside its label");
      Meet(exits_[instruction.index], written);
      left_.insert(instruction.index);
      written = unreached_;
      return;
    }
    Require(labels_.insert(instruction.index).second, "labels differ");
    exits_[instruction.index] = unreached_;
    Visit(instruction.body, written);
    if (instruction.kind == Kind::kLoop) written = unreached_;
    Meet(written, exits_.extract(instruction.index).mapped());
    Require(instruction.kind == Kind::kLoop || left_.contains(instruction.index),
            "a block is left");
  }

  void Visit(std::span<const Instruction> list, Written& written) {
    for (const Instruction& instruction : list) {
      for (const Register operand : instruction.operands) {
        Require(variables_.contains(operand) ? written.at(operand) : in_scope_.contains(operand),
                "a register is written before it is read");
      }
      const std::optional<Type> type = CheckTypes(instruction);
      Require(!type || type == TypeOf(instruction.result), "a result has the right type");
      if (instruction.kind == Kind::kAssign) {
        written.at(instruction.result) = true;
      } else if (HasResult(instruction.kind)) {
        in_scope_.insert(instruction.result);
      }
      if (instruction.kind == Kind::kClearLocal) written.at(SlotOf(instruction.index)) = true;
      if (instruction.kind == Kind::kLoadLocal || instruction.kind == Kind::kStoreLocal) {
        Require(written.at(SlotOf(instruction.index)), "an array is cleared before its use");
      }
      if (IsControl(instruction.kind)) VisitControl(instruction, written);
    }
    for (const Instruction& instruction : list) {
      if (HasResult(instruction.kind)) in_scope_.erase(instruction.result);
    }
  }

  const Program& program_;
  const Written unreached_;
  std::set<Register> variables_;
  std::set<Register> in_scope_;
  std::set<uint32_t> labels_;
  std::set<uint32_t> left_;
  std::map<uint32_t, Written> exits_;
};

}  // namespace

std::string BrokenRule(const Program& program) {
  try {
    Verifier(program).Verify();
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "";
}

}  // namespace variate::program
