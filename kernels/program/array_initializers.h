// Checks the size and the initialiser of a declared array.
#ifndef VARIATE_KERNELS_PROGRAM_ARRAY_INITIALIZERS_H_
#define VARIATE_KERNELS_PROGRAM_ARRAY_INITIALIZERS_H_

#include <cstdint>

#include "kernels/program/expression_checker.h"

namespace variate::program {

// Gives `declare` its elements, and its symbol a first size if only the list has one. `list` may be
// null. Throws `CompileError`.
void InitializeArray(TypedTree& tree, ExpressionChecker& expressions, Node& declare,
                     const Expression* list, uint64_t max_bytes);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_ARRAY_INITIALIZERS_H_
