// From a typed tree to instructions, with every call inlined.
#ifndef VARIATE_KERNELS_PROGRAM_LOWERING_H_
#define VARIATE_KERNELS_PROGRAM_LOWERING_H_

#include "kernels/program/ir.h"
#include "kernels/program/setting.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Each read of a variable is a copy, each jump that could be needed has its block, and no steps are
// counted: the passes see to those. Throws `CompileError`.
Program Lower(const TypedTree& tree, const Setting& setting);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LOWERING_H_
