// Runs sweeps on a launcher's stream.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/sweep/sweep_batch.h"

namespace variate::cuda {

// It takes its memory at the first sweep. Not thread-safe.
class SweepLauncher {
 public:
  // Launches slices of values.
  using Make = absl::FunctionRef<absl::Status(std::span<const Slice>)>;

  SweepLauncher(Device& device, cudaStream_t stream, int multiprocessors)
      : device_(device), stream_(stream), multiprocessors_(multiprocessors) {}

  // Small sweeps share the launches that make their values, and those that go over them.
  absl::Status Launch(std::span<const Slice> slices, Make make);

 private:
  // A sweep whose values are in memory.
  struct Fetched {
    const CudaSweepPlan* plan = nullptr;
    Sweep* sweep = nullptr;
    std::vector<Operand> operands;
  };

  // Their values fit `values_` together.
  absl::Status LaunchRound(std::span<const Slice> slices, Make make);
  // Runs a sweep that may have raised an alarm, and gives it its fault.
  absl::Status FindFault(const Fetched& fetched);
  absl::Status ClearFailure();
  absl::StatusOr<Alarms> Run(std::span<const Fetched> sweeps);
  absl::StatusOr<SweepBatch> Plan(std::span<const ReadyStep> steps);
  absl::Status Enqueue(const SweepBatch& batch);
  // Returns whether the buffer is a new one. The stream is idle.
  absl::StatusOr<bool> Reserve(std::unique_ptr<Buffer>& buffer, size_t bytes, Memory memory);
  absl::Status Check(cudaError_t error) { return device_.Check(error, "reduce values"); }

  Device& device_;
  cudaStream_t stream_;
  const int multiprocessors_;
  std::unique_ptr<Buffer> values_;
  std::unique_ptr<Buffer> rooms_[SweepBatch::kRooms];
  std::unique_ptr<Buffer> failure_;
  // In pinned memory.
  std::unique_ptr<Buffer> results_;
  std::unique_ptr<Buffer> alarms_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_
