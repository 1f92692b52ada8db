// From a typed tree to instructions, with every call inlined.
#ifndef VARIATE_KERNELS_PROGRAM_LOWERING_H_
#define VARIATE_KERNELS_PROGRAM_LOWERING_H_

#include <vector>

#include "kernels/program/ir.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

struct Lowered {
  // Each read of a variable is a copy, each jump that could be needed has its block, and no steps
  // are counted: the passes see to those.
  Program program;
  // The line of each block and loop, by its label.
  std::vector<int> label_lines;
};

// Throws `CompileError`.
Lowered Lower(const TypedTree& tree);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LOWERING_H_
