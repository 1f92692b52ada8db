// Finds the loops whose number of passes is known, and the checks that cannot fail.
#ifndef VARIATE_KERNELS_PROGRAM_COUNTED_LOOPS_H_
#define VARIATE_KERNELS_PROGRAM_COUNTED_LOOPS_H_

#include <cstdint>
#include <map>

#include "kernels/program/ir.h"

namespace variate::program {

// By a loop's label, the most times that its body can start, with the test that ends it.
using PassCounts = std::map<uint32_t, double>;

// A loop is counted if it starts by comparing a variable with a constant, the variable is constant
// on entry, and the loop's only write to it adds a constant, with no wrapping. Removes each
// `kRequire` that the ranges of such counters and of constants prove.
PassCounts ExploitCountedLoops(Program& program);

struct Stride {
  Register counter = 0;
  int64_t step = 0;
};

// Of each counted loop, by its label.
std::map<uint32_t, Stride> StridesOf(Program program);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_COUNTED_LOOPS_H_
