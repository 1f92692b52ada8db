// Turns slices into kernel launches on one CUDA stream.
#ifndef VARIATE_KERNELS_CUDA_LAUNCHER_H_
#define VARIATE_KERNELS_CUDA_LAUNCHER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/work.h"
#include "kernels/job/backend.h"

namespace variate::cuda {

// The bounds of a warp's span of values. Both are multiples of kMinSpan. No result depends on them.
struct SpanBounds {
  uint32_t least = kMinSpan;
  uint32_t most = 64 * kMinSpan;
};

// It holds all its memory from the start, so a launch cannot run out. Not thread-safe.
class Launcher {
 public:
  static absl::StatusOr<std::unique_ptr<Launcher>> Make(Device& device, int multiprocessors,
                                                        SpanBounds spans);
  ~Launcher();

  // As `Backend::Launch`, for slices of samplers and reductions of arrays. Slices of one sampler
  // share a kernel launch, and all share one wait.
  absl::Status Launch(std::span<const Slice> slices);

  cudaStream_t stream() const { return stream_.get(); }
  int multiprocessors() const { return multiprocessors_; }

 private:
  struct Records;
  struct HostMemory;
  struct DeviceMemory;

  // Slices whose records and results fit the memory at once.
  struct Round {
    std::span<const Slice> slices;
    uint64_t values = 0;
    uint32_t summaries = 0;
    uint32_t slots = 0;
  };

  Launcher(Device& device, int multiprocessors, SpanBounds spans)
      : device_(device), multiprocessors_(multiprocessors), spans_(spans) {}

  // It also sets `runs_`.
  Round NextRound(std::span<const Slice> slices);
  absl::Status Run(const Round& round);
  uint32_t SpanFor(uint64_t values) const;
  void Collect(const Round& round);

  HostMemory& host() const;
  DeviceMemory* on_device() const;

  Device& device_;
  const int multiprocessors_;
  const SpanBounds spans_;
  Stream stream_;
  std::unique_ptr<Buffer> host_;
  std::unique_ptr<Buffer> on_device_;
  absl::flat_hash_map<const Plan*, uint32_t> plan_numbers_;
  // The round's slices: one of a reduction, or neighbours that draw values from one plan.
  std::vector<std::span<const Slice>> runs_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_LAUNCHER_H_
