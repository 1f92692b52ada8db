// What the host tells a program's kernel. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_

#include "kernels/job/bindings.h"
#include "variate/address.h"

namespace variate::cuda {

inline constexpr char kProgramKernel[] = "variate_program";

// Why a launch did not finish all its runs. Runs count from the launch's first.
struct Stops {
  static constexpr uint32_t kNone = ~0u;

  // The first run that was left for lack of time.
  uint32_t skipped = kNone;
  uint32_t failed = kNone;
  // Of any run that failed, or a mixture of several.
  FailedRun cause = {};
};

// All pointers are valid on the device. Each thread takes every so-manyth run, and always its
// first.
struct ProgramWork {
  Address address;
  uint64_t row;
  uint32_t count;
  // After this many of its clock's cycles a thread starts no further run.
  uint32_t cycles;
  Stops* stops;
  // In the host's memory. Set when `stops` has changed, which spares the usual launch a copy.
  uint32_t* stopped;
  Bindings bindings;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_WORK_H_
