// Builds a program from values that never change, and does each piece of work as seldom as it can.
#ifndef VARIATE_KERNELS_PROGRAM_ALGEBRA_H_
#define VARIATE_KERNELS_PROGRAM_ALGEBRA_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/program/builder.h"
#include "kernels/program/partials.h"

namespace variate::program {

// A value is made once, in the outermost open scope that has its operands. Inside a scope, reals
// are regrouped so that factors from outside come together. Products are fused into sums. So the
// results differ in rounding from the text's, but alike on every backend.
class Algebra final : public Arithmetic {
 public:
  // How a value came about. It is `kAssign` for what only its maker knows.
  struct Definition {
    Kind kind = Kind::kAssign;
    std::vector<Register> operands = {};
    uint32_t index = 0;
    uint64_t bits = 0;
    // The scopes around it.
    size_t depth = 0;
    int uses = 0;
    // False if it is sure to be the same at every point.
    bool varies = false;
  };

  // Values under keys of the caller's choice.
  using Values = std::map<uint32_t, Register>;

  struct Arm {
    Instructions body;
    Values values;
  };

  // A value that one pass of a loop leaves for the next.
  struct Carried {
    Register variable = 0;
    Register first = 0;
    Register next = 0;
  };

  explicit Algebra(Program& program) : program_(program) {}

  // Gives the program its body, in which each read of a variable is a copy.
  void Finish() { program_.body = Close(); }

  size_t depth() const { return scopes_.size() - 1; }
  const Definition& DefinitionOf(Register value) const { return definitions_[value]; }
  std::optional<uint64_t> ConstantOf(Register value) const override;

  Type TypeOf(Register value) const override { return program_.registers[value]; }
  Register Constant(Type type, uint64_t bits) override;
  Register Operate(Op op, std::vector<Register> operands) override;
  Register Select(Register condition, Register chosen, Register other) override;
  Register Cast(Type type, Register value);
  // Any instruction that only gives a result, no further out than `least_depth`.
  Register Share(Type type, Definition definition, size_t least_depth = 0);

  // These stay where they are made, and are not shared.
  Register Pin(Kind kind, Type type, std::vector<Register> operands, uint32_t index = 0,
               uint64_t bits = 0);
  void Effect(Kind kind, uint32_t index, std::vector<Register> operands = {});
  // Also serves as a mark in the order of values.
  Register NewVariable(Type type);
  // Of a value, it gives a copy that hides how the value came about.
  Register Read(Register variable);
  void Assign(Register variable, Register value);

  void Open() { scopes_.emplace_back(); }
  Instructions Close();

  // Runs one of two closed scopes, and gives the values of that one. A key that it lacks is zero.
  Values Branch(Register condition, Arm chosen, Arm other);

  uint32_t NewLabel(int line);
  void LeaveUnless(Register condition, uint32_t label);
  // Closes a scope as a loop, and gives the sum of each increment over the passes. If their number
  // is known, which is at least 1, whatever does not vary is taken out of the sums.
  Values CloseLoop(uint32_t label, const std::vector<Carried>& carried, const Values& increments,
                   std::optional<double> passes);
  // For the logarithms in what a pass adds to a sum, finds several derivatives with one division.
  void ShareDivisions(Register increment);
  // Removes the checks from the last branch or loop, whose results must not be used.
  void DropChecksOfLast();

 private:
  using Key = std::tuple<Kind, Type, uint32_t, uint64_t, std::vector<Register>>;

  struct Scope {
    Instructions list;
    std::map<Key, Register> known;
  };

  // A product of what is outside a scope and what is in it. Either may be 1.
  struct Factors {
    Register outer;
    Register inner;
  };

  // By their terms, what they are multiplied by in each sum.
  using Weights = std::map<Register, Values>;

  // Terms that have the same weights, and so one sum.
  struct Group {
    Values weights;
    std::vector<Register> terms;
    bool are_logs = false;
  };

  // The variables in which a group is summed. That of logarithms stands for
  // sum + log(product * 2^doublings).
  struct Total {
    Register sum = 0;
    Register product = 0;
    Register doublings = 0;
  };

  bool Is(Register value, double number) const;
  bool IsOperation(Register value, Op op) const;
  Register Plain(Op op, std::vector<Register> operands);
  Factors Factor(Register value, size_t depth);
  Register Multiply(Register a, Register b);
  Register Divide(Register a, Register b);
  Register Add(Register a, Register b);

  // These are in loop_sums.cc.
  void Split(Register value, uint32_t key, Register factor, Weights& weights, int& splits);
  std::vector<Group> GroupsOf(const Values& increments, bool is_counted);
  std::vector<std::vector<Register>> ArgumentsOf(const Group& logs) const;
  Register ProductOf(std::span<const Register> factors);
  Register IsModerate(std::span<const Register> factors);
  void Invert(std::span<const Register> factors, Register inverse, Values& inverses);
  void AddLogs(const Total& total, std::span<const Register> factors);

  Program& program_;
  std::vector<Definition> definitions_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_ALGEBRA_H_
