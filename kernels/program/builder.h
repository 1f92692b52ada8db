// Appends instructions to a program, and leaves out those whose results are known.
#ifndef VARIATE_KERNELS_PROGRAM_BUILDER_H_
#define VARIATE_KERNELS_PROGRAM_BUILDER_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/program/ir.h"
#include "kernels/program/partials.h"

namespace variate::program {

using Instructions = std::vector<Instruction>;

class Builder final : public Arithmetic {
 public:
  explicit Builder(Program& program) : program_(program) {}

  // Gives the program its body.
  void Finish();

  // Instructions go to the list that was opened last.
  void Open() { lists_.emplace_back(); }
  Instructions Close();
  void Append(Instructions instructions);

  Type TypeOf(Register value) const override { return program_.registers[value]; }
  std::optional<uint64_t> ConstantOf(Register value) const override;

  // An instruction without operands. Each, and each cast of one, is made once, at the program's
  // start.
  Register Leaf(Kind kind, Type type, uint32_t index = 0, uint64_t bits = 0);
  Register Constant(Type type, uint64_t bits) override {
    return Leaf(Kind::kConstant, type, 0, bits);
  }

  Register Emit(Kind kind, Type type, std::vector<Register> operands, uint32_t index = 0,
                uint64_t bits = 0);
  void EmitEffect(Kind kind, uint32_t index, std::vector<Register> operands = {});

  Register Operate(Op op, std::vector<Register> operands) override;
  Register Cast(Type type, Register value);
  Register Select(Register condition, Register chosen, Register other) override;

  Register NewVariable(Type type);
  // The value that the variable has now.
  Register Read(Register variable);
  void Assign(Register variable, Register value);

  uint32_t AddFault(int line, std::string message, const std::vector<Register>& details);
  void Require(Register condition, int line, std::string message,
               std::vector<Register> details = {});

  void If(Register condition, Instructions body, Instructions otherwise);
  // Closes the last list as the body of a block or a loop.
  void Enclose(Kind kind, uint32_t label);

 private:
  Program& program_;
  Instructions leaves_;
  std::vector<Instructions> lists_ = {{}};
  std::map<std::tuple<Kind, Type, uint32_t, uint64_t>, Register> known_leaves_;
  std::set<Register> leaf_results_;
  std::map<Register, uint64_t> constants_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_BUILDER_H_
