// The value and the type of a number in the text.
#ifndef VARIATE_KERNELS_PROGRAM_LITERALS_H_
#define VARIATE_KERNELS_PROGRAM_LITERALS_H_

#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

const Node* CheckNumber(TypedTree& tree, const Expression& number);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LITERALS_H_
