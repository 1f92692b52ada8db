// Runs slices of programs and of vectors on a launcher's stream.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_LAUNCHER_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/cuda/cuda_plan.h"
#include "kernels/cuda/launcher.h"
#include "kernels/cuda/program/program_work.h"

namespace variate::cuda {

// A program has one kernel, which writes values. Unless they are for arrays they go to a scratch
// buffer, from which they are copied out or reduced as an array's are. Not thread-safe.
class ProgramLauncher {
 public:
  ProgramLauncher(Device& device, Launcher& launcher)
      : device_(device),
        launcher_(launcher),
        vectors_(device, launcher.stream(), launcher.multiprocessors()) {}

  // Advances the slice's `Progress`.
  absl::Status Launch(const Slice& slice);

 private:
  // At the first program, so that a server without any holds none of it.
  absl::Status Allocate();
  // The slice's next runs, in one kernel.
  absl::Status Pass(const CudaPlan& plan, const Slice& slice);
  absl::Status PassVectors(const CudaPlan& plan, const Slice& slice);
  absl::Status Enqueue(const CudaPlan& plan, ProgramWork& work);
  // Absent if all runs have finished.
  absl::StatusOr<std::optional<Stops>> Wait();

  Device& device_;
  Launcher& launcher_;
  VectorLauncher vectors_;
  std::unique_ptr<Buffer> scratch_;
  std::unique_ptr<Buffer> stops_;
  std::unique_ptr<Buffer> stopped_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_PROGRAM_LAUNCHER_H_
