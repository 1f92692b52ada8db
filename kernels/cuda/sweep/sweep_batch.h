// Turns steps of any number of sweeps into kernel launches. It makes no CUDA call.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_SWEEP_BATCH_H_
#define VARIATE_KERNELS_CUDA_SWEEP_SWEEP_BATCH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cuda/sweep/cuda_sweep_plan.h"
#include "kernels/cuda/sweep/grid_work.h"

namespace variate::cuda {

// A step of a sweep whose values are in the device's memory.
struct ReadyStep {
  const SweepPlan* plan = nullptr;
  const FieldKernels* kernels = nullptr;
  const Region* region = nullptr;
  Step* step = nullptr;
  std::span<const Operand> operands;
};

// Small steps that need the same kernel share its launch.
class SweepBatch {
 public:
  // Parts of the device's memory. The host sends the first and fetches the second.
  enum Room { kTables, kResults, kTileStates, kRooms };

  struct Places {
    std::array<std::byte*, kRooms> rooms = {};
    Failure* failure = nullptr;
    Alarms* alarms = nullptr;
  };

  // The grid is `blocks` by `works`.
  struct KernelLaunch {
    const void* kernel = nullptr;
    uint32_t threads = kBlockThreads;
    uint32_t blocks = 0;
    uint32_t works = 1;
    // The work if there is only one, and otherwise all of them, in kTables.
    GridWork lone = {};
    const GridWork* table = nullptr;
  };

  // It takes the first steps, up to a bound on their memory, and at least one. It does not check
  // that the rooms are large enough.
  SweepBatch(std::span<const ReadyStep> steps, const Places& places, int multiprocessors);

  size_t steps() const { return steps_.size(); }
  size_t bytes(Room room) const { return used_[room]; }

  // In this order: send the tables, clear the counts, launch, and hand in all of kResults.
  std::span<const std::byte> tables() const { return tables_; }
  const std::vector<std::span<std::byte>>& counts() const { return counts_; }
  const std::vector<KernelLaunch>& launches() const { return launches_; }
  void Deliver(const std::byte* results) const;

 private:
  std::byte* Take(Room room, size_t bytes);
  const std::byte* Send(std::span<const std::byte> bytes);

  void Add(const ReadyStep& ready);
  void AddRaggedKernels(const ReadyStep& ready, GridWork work);
  // For the segments that `work` lists, or else for all the others. They have so many tiles in all.
  void AddKernels(const ReadyStep& ready, GridWork work, uint32_t tiles);
  void AddAndMerge(const ReadyStep& ready, SweepKernel add, SweepKernel merge, GridWork work,
                   uint32_t tiles);
  void Deal(GridWork& work, uint32_t pieces, Crew crew) const;
  // A launch that follows the step's others. Each block has so many crews.
  void Append(const void* kernel, const GridWork& work, uint32_t crews = kBlockWarps,
              uint32_t threads = kBlockThreads);
  void Share();

  const Places places_;
  const int multiprocessors_;
  std::span<const ReadyStep> steps_;
  std::array<size_t, kRooms> used_ = {};
  std::vector<std::byte> tables_;
  std::vector<std::span<std::byte>> counts_;
  bool clears_results_ = false;
  // For each step, what it has in kResults.
  std::vector<std::span<std::byte>> results_;
  // Each step's first launch, then each one's second, and so on.
  std::vector<std::vector<KernelLaunch>> stages_;
  size_t stage_ = 0;
  std::vector<KernelLaunch> launches_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_SWEEP_BATCH_H_
