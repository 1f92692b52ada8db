// Differentiation, as passes from program to program.
//
// The source's only output is a real that starts at zero and is only added to. The result has a
// second output: the gradient of the first by the first input. In it, each read of a variable is a
// copy, and much is not needed.
#ifndef VARIATE_KERNELS_PROGRAM_GRADIENT_H_
#define VARIATE_KERNELS_PROGRAM_GRADIENT_H_

#include <optional>

#include "kernels/program/counted_loops.h"
#include "kernels/program/ir.h"

namespace variate::program {

// Reverse mode, at a small multiple of the source's cost. It keeps no tape, but runs each loop
// again with its adjoints. So it is absent if a loop passes a real from one pass to the next other
// than as a sum, or if an array is changed after it was read. The source is as `Rewriter` takes it.
std::optional<Program> ReverseGradient(const Program& source, const PassCounts& passes);

// Forward mode. It takes any source, and runs it once for each element of the gradient.
Program ForwardGradient(const Program& source);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_GRADIENT_H_
