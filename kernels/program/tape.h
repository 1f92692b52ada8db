// What the passes of a recurrence found, kept so that they can be gone over backwards.
#ifndef VARIATE_KERNELS_PROGRAM_TAPE_H_
#define VARIATE_KERNELS_PROGRAM_TAPE_H_

#include <cstdint>
#include <map>
#include <optional>

#include "kernels/program/algebra.h"

namespace variate::program {

// Thrown where the reverse mode cannot go on.
struct NeedsTape {
  // The label of a loop whose tape may be enough.
  std::optional<uint32_t> loop = {};
};

// It makes instructions, and keeps its columns in local arrays. Any method may throw `NeedsTape`.
class Tape {
 public:
  // Before the loop, as are the calls to `Keep`.
  Tape(Program& program, Algebra& algebra, double passes);
  // `variable` is the caller's name for a value that each pass takes from the last.
  void KeepVariable(Register variable, Type type);
  // A local array to which a pass may store once, after its loads.
  void KeepArray(uint32_t local);

  // By the variables.
  const std::map<Register, uint32_t>& columns() const { return variables_; }
  bool Keeps(uint32_t local) const { return stores_.contains(local); }
  bool is_rewound() const { return is_rewound_; }
  // The number of the pass, a uint32.
  Register pass() const { return pass_; }

  // At the start of a pass.
  void Record(const Algebra::Values& variables);
  void BeforeLoad(uint32_t local) const;
  void BeforeStore(uint32_t local, Register position);

  // At the start of a pass of a later loop. Puts the arrays back as they were before the last pass
  // that is left, and gives its variables.
  Algebra::Values Rewind();

 private:
  struct Store {
    uint32_t positions = 0;
    uint32_t old_values = 0;
    bool is_made = false;
  };

  uint32_t NewColumn(Type type);
  Register Element(uint32_t local, Register position);

  Program* program_;
  Algebra* algebra_;
  double passes_;
  double bytes_ = 0;
  // That of a pass.
  size_t depth_;
  // A variable: the passes that are on the tape.
  Register count_;
  Register pass_ = 0;
  bool is_rewound_ = false;
  std::map<Register, uint32_t> variables_;
  std::map<uint32_t, Store> stores_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_TAPE_H_
