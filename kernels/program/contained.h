// Keeps a fault of the compiler within the request that met it.
#ifndef VARIATE_KERNELS_PROGRAM_CONTAINED_H_
#define VARIATE_KERNELS_PROGRAM_CONTAINED_H_

#include <exception>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace variate::program {

// The passes check what they assume with `at` and `value`, which throw. `compile` returns a status.
auto Contained(const auto& compile) -> decltype(compile()) {
  try {
    return compile();
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("the compiler failed on this text: ", error.what()));
  }
}

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_CONTAINED_H_
