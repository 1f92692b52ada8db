// From a syntax tree to a typed tree. All errors of meaning are found here.
#ifndef VARIATE_KERNELS_PROGRAM_CHECKER_H_
#define VARIATE_KERNELS_PROGRAM_CHECKER_H_

#include "kernels/program/setting.h"
#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Throws `CompileError`. The result points into the texts, but not into the syntax. `syntax` sees
// the prelude's names, and may shadow them.
TypedTree Check(const SyntaxTree& syntax, const Setting& setting, const SyntaxTree& prelude = {});

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_CHECKER_H_
