// Checks that a program keeps the promises of ir.h.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_VERIFIER_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_VERIFIER_H_

#include <string>

#include "kernels/program/ir.h"

namespace variate::program {

// The first broken rule, or nothing.
std::string BrokenRule(const Program& program);

}  // namespace variate::program

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_VERIFIER_H_
