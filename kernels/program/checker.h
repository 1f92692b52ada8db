// From a syntax tree to a typed tree. All errors of meaning are found here.
#ifndef VARIATE_KERNELS_PROGRAM_CHECKER_H_
#define VARIATE_KERNELS_PROGRAM_CHECKER_H_

#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Throws `CompileError`. The result points into the text, but not into `syntax`.
TypedTree Check(const SyntaxTree& syntax);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_CHECKER_H_
