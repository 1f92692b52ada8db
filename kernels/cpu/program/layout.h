// Decides where the interpreter keeps a program's registers, and what it computes only once.
#ifndef VARIATE_KERNELS_CPU_PROGRAM_LAYOUT_H_
#define VARIATE_KERNELS_CPU_PROGRAM_LAYOUT_H_

#include <cstdint>
#include <vector>

#include "kernels/program/ir.h"

namespace variate::cpu {

// Places count *units* from the start of the interpreter's memory: a row of 4-byte values.
struct Layout {
  explicit Layout(const program::Program& program);

  // The instructions whose results are the same for all runs, and the program without them.
  std::vector<program::Instruction> prologue;
  std::vector<program::Instruction> body;
  // Registers share a place where their lives do not overlap.
  std::vector<uint32_t> registers;
  std::vector<uint32_t> locals;
  uint32_t units = 0;
  uint32_t labels = 0;
};

constexpr uint32_t UnitsOf(program::Type type) { return SizeOf(DtypeOf(type)) / 4; }

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_PROGRAM_LAYOUT_H_
