// Expands a call of one checked program in another.
#ifndef VARIATE_KERNELS_PROGRAM_LINK_H_
#define VARIATE_KERNELS_PROGRAM_LINK_H_

#include <span>

#include "kernels/program/builder.h"
#include "kernels/program/storage.h"

namespace variate::program {

// As `Setting::linked` says. `callee` has no parameters.
void Link(const Program& callee, std::span<const Place> arguments, Program& caller,
          Builder& builder);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_LINK_H_
