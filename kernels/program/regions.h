// What rewriting needs to know of a program's branches and loops.
#ifndef VARIATE_KERNELS_PROGRAM_REGIONS_H_
#define VARIATE_KERNELS_PROGRAM_REGIONS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "kernels/program/ir.h"

namespace variate::program {

// The program with no block, and no jump but the test at the start of each loop. Early returns and
// `continue` become branches. Absent if that cannot be done, as for a `break`.
std::optional<Program> WithoutJumps(Program program);

// The place in such a loop's body of the branch that ends it.
size_t ExitOf(const Instruction& loop);

// What some instructions do, with those nested in them.
struct Region {
  explicit Region(std::span<const Instruction> list);

  // Whether the variable is read only to add something to it.
  bool OnlySums(Register variable) const;

  std::map<Register, int> reads;
  std::set<Register> assigned;
  std::set<uint32_t> stored;

 private:
  std::map<Register, const Instruction*> operations_;
  std::multimap<Register, Register> assignments_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_REGIONS_H_
