// Runs sweeps on a launcher's stream.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/cuda/sweep/cuda_sweep_plan.h"
#include "kernels/cuda/sweep/grid_work.h"

namespace variate::cuda {

// It takes its memory at the first sweep. Not thread-safe.
class SweepLauncher {
 public:
  SweepLauncher(Device& device, cudaStream_t stream, int multiprocessors)
      : device_(device), stream_(stream), multiprocessors_(multiprocessors) {}

  // `make` launches a slice of values.
  absl::Status Launch(std::span<const Slice> slices,
                      absl::FunctionRef<absl::Status(std::span<const Slice>)> make) {
    absl::Status status;
    for (const Slice& slice : slices) {
      if (status.ok())
        status = Launch(slice, [&](const Slice& values) { return make({&values, 1}); });
    }
    return status;
  }

 private:
  absl::Status Launch(const Slice& slice, SweepPlan::Launch make);

  // Device memory that grows as it is needed, for what only one sweep uses.
  enum Room { kValues, kResults, kTable, kLongSegments, kTileStates, kFailure, kRooms };

  absl::StatusOr<std::byte*> Reserve(Room room, size_t bytes);
  absl::StatusOr<std::unique_ptr<Buffer>> RoomForValues(const Plan& plan, size_t bytes);
  absl::StatusOr<std::byte*> Upload(Room room, std::span<const std::byte> bytes);

  absl::Status RunSteps(const CudaSweepPlan& plan, Sweep& sweep, std::span<const Operand> operands);
  absl::Status Enqueue(const CudaSweepPlan& plan, const Region& region, Step& step,
                       std::span<const Operand> operands);
  // For the segments that `work` lists, or else for all the others. They have so many tiles in all.
  absl::Status EnqueueKernels(const CudaSweepPlan& plan, const Step& step, GridWork work,
                              uint32_t tiles);
  absl::Status AddAndMerge(const void* add, const void* merge, GridWork work, uint32_t tiles);
  // Deals so many pieces to warps.
  void Deal(GridWork& work, uint32_t pieces) const;
  absl::Status Start(const void* kernel, const GridWork& work, uint32_t blocks, uint32_t threads);
  absl::Status StartWarps(const void* kernel, const GridWork& work);
  absl::Status Check(cudaError_t error) { return device_.Check(error, "reduce values"); }

  Device& device_;
  cudaStream_t stream_;
  const int multiprocessors_;
  std::unique_ptr<Buffer> rooms_[kRooms];
  std::unique_ptr<Buffer> alarms_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_SWEEP_LAUNCHER_H_
