#include "kernels/cuda/program/program_launcher.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/cuda/column_reducer.h"
#include "kernels/cuda/vectors/vector_kernels.h"

namespace variate::cuda {
namespace {

static_assert(kWorkspaceBytes >= (program::kMaxLocalBytes + 8 * program::kMaxOutputs) * kTileSize);

// GPUs' clocks run at about this rate.
constexpr uint32_t kCyclesPerMillisecond = 2'000'000;

// Enough threads that their first runs make a tile.
uint32_t BlocksFor(uint32_t runs, const CudaPlan& plan, int multiprocessors) {
  // A run that may be very long leaves room for other kernels.
  const int each = plan.program()->kernel.resident_blocks;
  const uint32_t resident = (plan.counts_steps() ? each - each / 4 : each) * multiprocessors;
  const uint32_t spread = std::min<uint32_t>((runs - 1) / kWarpThreads + 1, multiprocessors);
  return std::min(std::max((runs - 1) / kBlockThreads + 1, spread),
                  std::max<uint32_t>(resident, kTileSize / kBlockThreads));
}

}  // namespace

absl::Status ProgramLauncher::Launch(const Slice& slice) {
  ABSL_RETURN_IF_ERROR(device_.Enter());
  ABSL_RETURN_IF_ERROR(Allocate());
  const auto deadline = std::chrono::steady_clock::now() + kProgramTime;
  const Progress& progress = *slice.progress;
  const auto& plan = static_cast<const CudaPlan&>(*slice.plan);
  do {
    ABSL_RETURN_IF_ERROR(plan.vectors() != nullptr ? PassVectors(plan, slice) : Pass(plan, slice));
  } while (progress.done < slice.count && progress.fault.ok() &&
           std::chrono::steady_clock::now() < deadline);
  return absl::OkStatus();
}

absl::Status ProgramLauncher::Allocate() {
  if (scratch_ != nullptr) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(stopped_, device_.Allocate(sizeof(uint32_t), Memory::kHost));
  *DataOf<uint32_t>(stopped_) = 0;
  ABSL_ASSIGN_OR_RETURN(stops_, device_.Allocate(sizeof(Stops), Memory::kDevice));
  ABSL_ASSIGN_OR_RETURN(scratch_, device_.Allocate(kWorkspaceBytes, Memory::kDevice));
  return absl::OkStatus();
}

absl::Status ProgramLauncher::Pass(const CudaPlan& plan, const Slice& slice) {
  const ProgramRecipe& recipe = plan.program()->recipe;
  Progress& progress = *slice.progress;
  const uint64_t first = progress.done;
  const bool reduces = slice.partial != nullptr;
  const bool copies = !reduces && progress.arrays.empty();
  const uint64_t capacity = std::bit_floor(kWorkspaceBytes / plan.sample_bytes());
  const uint64_t count = std::min(slice.count - first, reduces || copies ? capacity : slice.count);

  ProgramWork work = {.address = Advance(slice.address, first),
                      .row = progress.first_row + first,
                      .count = static_cast<uint32_t>(count),
                      .cycles = kCyclesPerMillisecond * kProgramTime.count(),
                      .stops = DataOf<Stops>(stops_),
                      .stopped = DataOf<uint32_t>(stopped_),
                      .bindings = recipe.bindings};
  Slice staged = slice;
  staged.values = DataOf<std::byte>(scratch_);
  if (reduces) {
    recipe.SendToColumns(staged.values, capacity, 0, work.bindings);
  } else {
    recipe.SendToSlice(staged, copies ? 0 : first, work.bindings);
  }
  absl::Status status = Enqueue(plan, work);
  if (status.ok() && copies) {
    // Scattered stores would crawl on their way to the host.
    status = device_.Check(
        cudaMemcpyAsync(slice.values + first * plan.sample_bytes(), staged.values,
                        count * plan.sample_bytes(), cudaMemcpyDefault, launcher_.stream()),
        "copy values");
  }
  ABSL_ASSIGN_OR_RETURN(std::optional<Stops> stops, Wait());
  ABSL_RETURN_IF_ERROR(status);

  uint64_t finished = count;
  if (stops) {
    const uint32_t threads = kBlockThreads * BlocksFor(count, plan, launcher_.multiprocessors());
    finished = std::min({work.count, stops->dropped, threads + 1 + stops->claimed});
  }
  if (stops && stops->failed < finished) {
    // Alone, the run leaves its own cause.
    const uint32_t run = stops->failed;
    work.address.offset += run;
    work.row += run;
    work.count = 1;
    ABSL_RETURN_IF_ERROR(Enqueue(plan, work));
    ABSL_ASSIGN_OR_RETURN(stops, Wait());
    progress.fault = recipe.Describe(stops.value().cause, slice, first + run);
    return absl::OkStatus();
  }
  if (reduces && finished < count) finished -= finished % kTileSize;
  if (reduces) {
    ABSL_RETURN_IF_ERROR(
        ReduceColumns(launcher_, slice, DataOf<std::byte>(scratch_), capacity, finished));
  }
  progress.done += finished;
  return absl::OkStatus();
}

absl::Status ProgramLauncher::PassVectors(const CudaPlan& plan, const Slice& slice) {
  const uint64_t capacity = std::bit_floor(kWorkspaceBytes / plan.sample_bytes());
  ABSL_ASSIGN_OR_RETURN(const uint64_t finished,
                        vectors_.Pass(*plan.vectors(), slice, scratch_->bytes(), capacity));
  if (slice.partial != nullptr && finished > 0) {
    ABSL_RETURN_IF_ERROR(
        ReduceColumns(launcher_, slice, DataOf<std::byte>(scratch_), capacity, finished));
  }
  slice.progress->done += finished;
  return absl::OkStatus();
}

absl::Status ProgramLauncher::Enqueue(const CudaPlan& plan, ProgramWork& work) {
  const ProgramKernel& kernel = plan.program()->kernel;
  const auto check = [&](cudaError_t error) { return device_.Check(error, "launch a program"); };
  ABSL_RETURN_IF_ERROR(check(cudaMemsetAsync(work.stops, 0xFF, sizeof(Stops), launcher_.stream())));
  void* arguments[] = {&work};
  return check(cudaLaunchKernel(kernel.function,
                                BlocksFor(work.count, plan, launcher_.multiprocessors()),
                                kBlockThreads, arguments, 0, launcher_.stream()));
}

absl::StatusOr<std::optional<Stops>> ProgramLauncher::Wait() {
  const auto check = [&](cudaError_t error) { return device_.Check(error, "run a program"); };
  cudaStream_t stream = launcher_.stream();
  ABSL_RETURN_IF_ERROR(check(cudaStreamSynchronize(stream)));
  if (std::exchange(*DataOf<uint32_t>(stopped_), 0) == 0) return std::nullopt;
  Stops stops;
  ABSL_RETURN_IF_ERROR(check(cudaMemcpyAsync(&stops, DataOf<Stops>(stops_), sizeof(Stops),
                                             cudaMemcpyDeviceToHost, stream)));
  ABSL_RETURN_IF_ERROR(check(cudaStreamSynchronize(stream)));
  return stops;
}

}  // namespace variate::cuda
