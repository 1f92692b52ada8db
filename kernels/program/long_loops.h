// Divides the passes of a model's long loops: into blocks, and among several runs.
#ifndef VARIATE_KERNELS_PROGRAM_LONG_LOOPS_H_
#define VARIATE_KERNELS_PROGRAM_LONG_LOOPS_H_

#include <cstdint>

#include "kernels/program/counted_loops.h"
#include "kernels/program/ir.h"

namespace variate::program {

// Each takes a program as `WithoutJumps` leaves it, and adds the new loops to `passes`.

// Gives each pass of a short, straight body that takes a logarithm the work of several. They can
// then share the logarithm and its derivative's division, and a GPU overlaps them.
void BlockLoops(Program& program, PassCounts& passes);

// Leaves the run `row` one *shard* of each loop that only adds to the program's one output. The
// mean of the output over `shards` runs is then what it was.
void ShardLoops(Program& program, PassCounts& passes, uint32_t shards);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LONG_LOOPS_H_
