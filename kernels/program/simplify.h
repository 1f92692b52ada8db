// Passes that take instructions away and change no result.
#ifndef VARIATE_KERNELS_PROGRAM_SIMPLIFY_H_
#define VARIATE_KERNELS_PROGRAM_SIMPLIFY_H_

#include "kernels/program/ir.h"

namespace variate::program {

// Removes what cannot be reached, jumps to where a run would go anyway, and blocks that are never
// left.
void RemoveNeedlessJumps(Program& program);

// Reads the variable itself wherever it cannot have changed since a copy (see `IsCopy`) was made.
// The other copies become variables.
void RemoveNeedlessCopies(Program& program);

// Removes results and assignments that are never read, and branches with nothing left to do.
void RemoveUnusedValues(Program& program);

// Removes all that no output and no check depends on: also loops, stores and draws. So it shifts
// the draws that it leaves.
void KeepOnlyNeeded(Program& program);

// Drops the registers, arrays and faults that no instruction names.
void Renumber(Program& program);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_SIMPLIFY_H_
