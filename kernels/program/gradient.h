// Differentiation, as passes from program to program.
//
// The source's only output is a real that starts at zero and is only added to. The result has a
// second output: the gradient of the first by the first input. In it, each read of a variable is a
// copy, and much is not needed.
#ifndef VARIATE_KERNELS_PROGRAM_GRADIENT_H_
#define VARIATE_KERNELS_PROGRAM_GRADIENT_H_

#include <cstdint>
#include <optional>

#include "kernels/program/counted_loops.h"
#include "kernels/program/ir.h"

namespace variate::program {

// Reverse mode, at a small multiple of the source's cost. It runs each loop again with its
// adjoints, so a sum needs no tape. A recurrence is recorded, and run again backwards. The result
// is absent if such a loop is long, is not counted, or reads an array after storing to it in the
// same pass, or if an array is changed in another way after it was read. The source is as
// `Rewriter` takes it.
std::optional<Program> ReverseGradient(const Program& source, const PassCounts& passes);

// Forward mode. It takes any source, and runs it once for each element of the gradient. The run
// `row` takes one in `shards` of the elements, so that the gradient is the mean over those runs.
Program ForwardGradient(const Program& source, uint32_t shards);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_GRADIENT_H_
