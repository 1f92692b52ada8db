// Writes a checked program as CUDA.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_

#include <string>
#include <string_view>

#include "kernels/program/ir.h"

namespace variate::cuda {

// The source of the kernel `kProgramKernel`. Nothing in it is the user's text: registers, labels
// and faults go by number, and constants by their bits.
std::string Emit(const program::Program& program, bool inverts = false);

// The same run for another kernel, which defines what the code calls. The program does not draw.
struct EmittedRun {
  std::string functions;
  std::string body;
};
EmittedRun EmitRun(const program::Program& program);

std::string_view CppName(program::Type type);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_EMIT_H_
