// Ends endless loops, by instructions that count alike on every backend.
#ifndef VARIATE_KERNELS_PROGRAM_STEP_BUDGET_H_
#define VARIATE_KERNELS_PROGRAM_STEP_BUDGET_H_

#include <cstdint>

#include "kernels/program/counted_loops.h"
#include "kernels/program/ir.h"

namespace variate::program {

// Without the instructions nested in it.
uint32_t StepsOf(const Program& program, const Instruction& instruction);

// Of a run in which each loop that is not counted makes `unknown` passes.
double RunSteps(const Program& program, const PassCounts& passes, double unknown);

// Makes each pass of each loop add its cost to a variable and check that against the budget, unless
// the loops cannot outlast the least budget.
void EnforceStepBudget(Program& program, const PassCounts& passes);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_STEP_BUDGET_H_
