// Writes a checked program as CUDA.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_

#include <string>

#include "kernels/program/ir.h"

namespace variate::cuda {

// The source of the kernel `kProgramKernel`. Nothing in it is the user's text: registers, labels
// and faults go by number, and constants by their bits.
std::string Emit(const program::Program& program, bool inverts = false);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_
