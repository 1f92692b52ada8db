// The interpreter's inner loops, which are compiled once for each instruction set.
//
// A *row* is one value for each of kRuns runs; a bool is a uint32_t, 0 or 1. Unless it says
// otherwise, a step may write anything to the runs of its result that are not in `runs`. A result
// is never one of the operands, except for `canonical` and `assign`.
#ifndef VARIATE_KERNELS_CPU_PROGRAM_STEPS_H_
#define VARIATE_KERNELS_CPU_PROGRAM_STEPS_H_

#include <cstdint>
#include <iterator>

#include "kernels/cpu/program/run_set.h"
#include "kernels/program/vocabulary.h"
#include "variate/address.h"

namespace variate::cpu {

// Where each run stands in its words, as `Draws` does.
struct RunWords {
  // That of run 0.
  Address address;
  // As in `Bindings`.
  const uint32_t* sobol_directions;
  alignas(64) uint32_t taken[kRuns];
  // The block that the last word came from.
  alignas(64) uint32_t block[4][kRuns];
};

using Compute = void (*)(void* result, const void* const* operands, const RunSet& runs);

struct ComputeSteps {
  // By operation and by the operands' type.
  Compute operate[std::size(program::kOperations)][program::kTypeCount];
  // By the result's type and the operand's.
  Compute cast[program::kTypeCount][program::kTypeCount];

  // These go by the values' type.
  struct {
    Compute canonical;
    Compute select;
    // Leaves the other runs as they are.
    Compute assign;
  } move[program::kTypeCount];

  // The runs in which a row of bools holds.
  RunSet (*holds)(const void* row, const RunSet& runs);
  // Whether a row of uint32_t has one value in all the runs.
  bool (*is_even)(const void* row, const RunSet& runs);
};

struct DrawSteps {
  // By `DrawForms()`. Each returns the first run whose parameters are refused, or kRuns, and draws
  // for the runs before it.
  using Draw = int (*)(void* result, const void* const* operands, const RunSet& runs,
                       RunWords& words);
  Draw draw[kFormCount];
  // Null for a form that does not invert.
  Draw invert[kFormCount];
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_PROGRAM_STEPS_H_
