// The bounds on a checked program. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_PROGRAM_BOUNDS_H_
#define VARIATE_KERNELS_PROGRAM_BOUNDS_H_

#include "variate/portability.h"

namespace variate::program {

// The steps that one run may spend in loops. A program whose loops cannot take more than the least
// budget does not count them.
inline constexpr uint32_t kLeastStepBudget = 1'000'000;
inline constexpr uint32_t kDefaultStepBudget = 10'000'000;
inline constexpr uint32_t kMostStepBudget = 1'000'000'000;

// After functions have been inlined.
inline constexpr uint64_t kMaxInstructions = 10'000;
// Of all local and output arrays together. A GPU sets this much aside for each of its threads.
inline constexpr uint64_t kMaxLocalBytes = 4096;
inline constexpr uint64_t kMaxParameters = 128;
inline constexpr uint64_t kMaxInputs = 32;
inline constexpr uint64_t kMaxOutputs = 32;
inline constexpr uint64_t kMaxRank = 4;
inline constexpr uint64_t kMaxFaultDetails = 4;

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_BOUNDS_H_
