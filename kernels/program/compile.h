// From a program's text to its checked form. docs/programs.md defines the language.
#ifndef VARIATE_KERNELS_PROGRAM_COMPILE_H_
#define VARIATE_KERNELS_PROGRAM_COMPILE_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/program/ir.h"
#include "kernels/program/setting.h"

namespace variate::program {

inline constexpr size_t kMaxSourceBytes = size_t{64} << 10;

// Takes any bytes, and needs less than 256 KiB of stack. An error is INVALID_ARGUMENT, with three
// lines of valid UTF-8: "line L, column C: what is wrong", that part of the source, and a caret.
absl::StatusOr<std::shared_ptr<const Program>> Compile(std::string_view source,
                                                       const Setting& setting = {});

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_COMPILE_H_
