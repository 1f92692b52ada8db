// Shorthands for tests of the compiler.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_COMPILING_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_COMPILING_H_

#include <memory>
#include <string>
#include <string_view>

#include "kernels/program/ir.h"

namespace variate::program {

// Throws if the source is refused or the result breaks a rule of the IR, which fails the test.
std::shared_ptr<const Program> MustCompile(std::string_view source);

// The whole message, or "accepted".
std::string RefusalOf(std::string_view source);

// `path` starts at the repository's root.
std::string ReadFile(const std::string& path);

}  // namespace variate::program

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_COMPILING_H_
