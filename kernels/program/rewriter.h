// Writes a program again through `Algebra`, with short loops unrolled.
#ifndef VARIATE_KERNELS_PROGRAM_REWRITER_H_
#define VARIATE_KERNELS_PROGRAM_REWRITER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernels/program/algebra.h"
#include "kernels/program/counted_loops.h"
#include "kernels/program/regions.h"

namespace variate::program {

// The source is as `WithoutJumps` leaves it, and its inputs have fixed shapes. Differentiation
// derives from this class to see what it makes.
class Rewriter {
 public:
  // Branches and loops that stay leave the variable `ignored` as it is.
  Rewriter(const Program& source, const PassCounts& passes, std::optional<Register> ignored);
  virtual ~Rewriter() = default;

  // With the source's outputs. Each read of a variable is a copy, and much is not needed.
  Program Rewrite();

 protected:
  using Values = Algebra::Values;

  // A source's local array, from one `kClearLocal` to the next.
  struct Memory {
    uint32_t local = 0;
    size_t depth = 0;
    // Marks the last change.
    Register version = 0;
    // What was stored last, by its position.
    std::map<Register, Register> known = {};
    bool rest_is_zero = true;
  };

  // What the source's registers and arrays stand for at one place.
  struct State {
    std::vector<std::optional<Register>> values;
    std::map<uint32_t, Memory> arrays;
    // The source's loops around it.
    int loops = 0;
  };

  // One pass of a loop, between `OpenLoop` and `CloseLoop`.
  struct Pass {
    uint32_t label = 0;
    std::map<Register, Algebra::Carried> carried;
    // Variables that are only added to. They start the pass at zero.
    std::vector<Register> sums;
    // What follows the test.
    std::span<const Instruction> body;
  };

  void Copy(std::span<const Instruction> list);
  Register ValueOf(Register source) const { return state_.values[source].value(); }
  std::optional<double> PassesOf(const Instruction& loop) const;
  virtual Pass OpenLoop(const Instruction& loop);
  // Leaves the state to the caller.
  Values CloseLoop(const Instruction& loop, const Pass& pass, const Values& increments);
  uint32_t NewLocal(Local local);

  // A branch or a loop that stays one. Gives the new values of the source's variables.
  virtual Values Construct(const Instruction& construct);
  // Whether its copy has a use of which the source knows nothing.
  virtual bool IsRecorded(const Instruction&) const { return false; }
  // For an element whose value is not known.
  virtual Register Load(const Instruction& load, const Memory& memory, Register position);
  virtual void Store(const Memory& memory, Register position, Register value);
  virtual void Clear(const Memory& memory);

  const Program& source_;
  Program program_;
  Algebra algebra_;
  State state_;
  const std::optional<Register> ignored_;

 private:
  void Copy(const Instruction& each);
  Register Compute(const Instruction& each, std::vector<Register> operands);
  void Remember(Memory& memory, Register position, Register value);
  void Forget(const Region& region);
  // With short loops unrolled.
  double SizeOf(std::span<const Instruction> list) const;
  bool Unrolls(const Instruction& loop) const;
  bool IsReadOutside(Register variable, const Region& region) const;
  Values Branch(const Instruction& branch, const Region& region);
  Values Loop(const Instruction& loop);

  const PassCounts& passes_;
  Region whole_;
  bool unrolls_ = true;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_REWRITER_H_
