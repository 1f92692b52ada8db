// The steps that the compilers of programs and of models share.
#ifndef VARIATE_KERNELS_PROGRAM_TRANSLATION_H_
#define VARIATE_KERNELS_PROGRAM_TRANSLATION_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernels/program/counted_loops.h"
#include "kernels/program/setting.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Calls `translate` with the normalized text, and words the `CompileError` that it may throw.
absl::Status WithText(std::string_view source, absl::FunctionRef<void(std::string_view)> translate);

struct Translation {
  Program program;
  PassCounts passes;
};

// Lowers and simplifies. Throws `CompileError`.
Translation Translate(const TypedTree& tree, const Setting& setting);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_TRANSLATION_H_
