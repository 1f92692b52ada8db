// Runs a program for up to kRuns offsets in step. Runs that a branch leaves out wait for the rest.
#ifndef VARIATE_KERNELS_CPU_PROGRAM_INTERPRETER_H_
#define VARIATE_KERNELS_CPU_PROGRAM_INTERPRETER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/program/layout.h"
#include "kernels/cpu/program/steps.h"
#include "kernels/job/bindings.h"

namespace variate::cpu {

// All that it is given must outlive it. Not thread-safe.
class Interpreter {
 public:
  struct Failure {
    int run = 0;
    FailedRun cause = {};
  };

  // Only the destinations in `bindings` may change later.
  Interpreter(const Kernels& kernels, const program::Program& program, const Layout& layout,
              const Bindings& bindings);

  // Writes the outputs of `count` runs, from 1 to kRuns, or returns the first that fails.
  std::optional<Failure> Run(const Address& address, uint64_t row, int count);

  // Whether the last `Run` gave up, with no outputs or failure. Runs that branches keep apart take
  // their time one after another, and it gives up once that is far more than any one run can take.
  bool gave_up() const { return gave_up_; }

 private:
  using Instruction = program::Instruction;

  struct alignas(64) Unit {
    uint32_t words[kRuns];
  };

  void* RowOf(program::Register r) { return &memory_[layout_.registers[r]]; }
  void* RowOf(uint32_t local, uint32_t index);
  int TypeOf(program::Register r) const { return static_cast<int>(program_.registers[r]); }
  uint64_t BitsOf(program::Register r, int run);

  void Execute(const std::vector<Instruction>& list);
  void Execute(const Instruction& instruction);
  void Spread(program::Register result, uint64_t bits, uint64_t step = 0);
  void LoadInput(const Instruction& load);
  void MoveLocal(const Instruction& move);
  void Branch(const Instruction& branch);
  void Enter(const Instruction& block);
  void Fail(int run, uint32_t fault, std::span<const program::Register> details);
  void Write(const program::Output& output, const Destination& to, int count);

  const ComputeSteps& compute_;
  const DrawSteps& draws_;
  const program::Program& program_;
  const Layout& layout_;
  const Bindings& bindings_;

  std::vector<Unit> memory_;
  RunWords words_ = {};
  uint64_t row_ = 0;
  // The runs that the next instruction is for.
  RunSet active_ = RunSet::Below(kRuns);
  // Those before the first failure.
  RunSet alive_;
  // By label, those that have left it.
  std::vector<RunSet> left_;
  std::optional<Failure> failure_;
  // The instructions left before giving up.
  int64_t patience_ = 0;
  bool gave_up_ = false;
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_PROGRAM_INTERPRETER_H_
