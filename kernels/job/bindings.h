// What a running program reads and writes, as plain data. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_JOB_BINDINGS_H_
#define VARIATE_KERNELS_JOB_BINDINGS_H_

#include "kernels/program/bounds.h"
#include "variate/portability.h"

namespace variate {

struct BoundInput {
  const void* values;
  int64_t extents[program::kMaxRank];
};

// Number `i` of an output of run `r` goes to `start + r * run_bytes + i * number_bytes`, which is
// a multiple of 4.
struct Destination {
  // Null if the output is not wanted.
  unsigned char* start;
  uint32_t run_bytes;
  uint32_t number_bytes;
};

struct Bindings {
  uint32_t step_budget;
  // Whether each draw is `Inverted`.
  bool inverts;
  // Set if the engine is a Sobol one. Draws past its last dimension keep their words from Philox.
  const uint32_t* sobol_directions;
  uint64_t parameters[program::kMaxParameters];
  BoundInput inputs[program::kMaxInputs];
  Destination outputs[program::kMaxOutputs];
};

struct FailedRun {
  // An index into `Program::faults`.
  uint32_t fault;
  uint64_t details[program::kMaxFaultDetails];
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_BINDINGS_H_
