// What the host tells a program's kernel. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_

#include "kernels/job/bindings.h"
#include "variate/address.h"

namespace variate::cuda {

inline constexpr char kProgramKernel[] = "variate_program";

// How far a launch came. Runs count from its first. It starts with all bits set.
struct Stops {
  static constexpr uint32_t kNone = ~0u;

  // One less than the runs that warps have claimed beyond each thread's first.
  uint32_t claimed = kNone;
  // The first run that was claimed and then left, for lack of time.
  uint32_t dropped = kNone;
  uint32_t failed = kNone;
  // Of any run that failed, or a mixture of several.
  FailedRun cause = {};
};

// All pointers are valid on the device.
struct ProgramWork {
  Address address;
  uint64_t row;
  uint32_t count;
  // After this many of its clock's cycles a warp claims no further runs.
  uint32_t cycles;
  Stops* stops;
  // In the host's memory. Set unless all runs have finished, which spares the usual launch a copy.
  uint32_t* stopped;
  Bindings bindings;
  // As arguments they cost a kernel no instructions and no registers.
  PhiloxKeys keys = PhiloxKeys(address.seed);
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_
