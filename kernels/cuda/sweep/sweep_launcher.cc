#include "kernels/cuda/sweep/sweep_launcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/status/status_macros.h"

namespace variate::cuda {
namespace {

// A warp of short pieces takes about so many values, while each multiprocessor still gets
// kWarpsPerMultiprocessor warps.
constexpr uint64_t kValuesPerWarp = 2048;
constexpr uint32_t kWarpsPerMultiprocessor = 64;

uint32_t PartsOf(uint64_t size, uint64_t part) {
  return static_cast<uint32_t>((size + part - 1) / part);
}

template <typename T>
T* As(const std::unique_ptr<Buffer>& buffer) {
  return reinterpret_cast<T*>(buffer->bytes().data());
}

class BorrowedBuffer final : public Buffer {
 public:
  explicit BorrowedBuffer(std::span<std::byte> bytes) : bytes_(bytes) {}
  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace

absl::Status SweepLauncher::Launch(const Slice& slice, SweepPlan::Launch make) {
  const auto& plan = static_cast<const CudaSweepPlan&>(*slice.plan);
  Sweep& sweep = *slice.sweep;
  ABSL_RETURN_IF_ERROR(device_.Enter());
  if (alarms_ == nullptr) {
    ABSL_RETURN_IF_ERROR(Reserve(kFailure, sizeof(Failure)).status());
    ABSL_RETURN_IF_ERROR(
        Check(cudaMemsetAsync(As<Failure>(rooms_[kFailure]), 0xFF, sizeof(Failure), stream_)));
    ABSL_ASSIGN_OR_RETURN(alarms_, device_.Allocate(sizeof(Alarms), Memory::kHost));
  }
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<Operand> operands,
      plan.Fetch(slice, [&](size_t bytes) { return RoomForValues(plan, bytes); }, make));
  if (operands.empty()) return absl::OkStatus();
  Alarms& alarms = *As<Alarms>(alarms_) = {};
  absl::Status status = RunSteps(plan, sweep, operands);
  if (alarms.overflowed) sweep.fault = SweepPlan::Overflow();
  if (alarms.failed) {
    // The lowest index is known now, so only it leaves its cause.
    status.Update(RunSteps(plan, sweep, operands));
    Failure failure = {};
    status.Update(device_.Copy(rooms_[kFailure]->bytes().first(sizeof(failure)),
                               reinterpret_cast<std::byte*>(&failure)));
    status.Update(
        Check(cudaMemsetAsync(As<Failure>(rooms_[kFailure]), 0xFF, sizeof(Failure), stream_)));
    if (status.ok()) sweep.fault = plan.input().transform->Describe(failure.cause, failure.index);
  }
  sweep.values = nullptr;
  return status;
}

absl::Status SweepLauncher::RunSteps(const CudaSweepPlan& plan, Sweep& sweep,
                                     std::span<const Operand> operands) {
  absl::Status enqueued;
  for (Step& step : sweep.steps) {
    if (enqueued.ok()) enqueued = Enqueue(plan, sweep.region, step, operands);
  }
  // Also after an error: kernels that did start use memory that the caller is about to free.
  ABSL_RETURN_IF_ERROR(Check(cudaStreamSynchronize(stream_)));
  return enqueued;
}

absl::StatusOr<std::byte*> SweepLauncher::Reserve(Room room, size_t bytes) {
  std::unique_ptr<Buffer>& buffer = rooms_[room];
  if (buffer == nullptr || buffer->bytes().size() < bytes) {
    ABSL_RETURN_IF_ERROR(Check(cudaStreamSynchronize(stream_)));
    buffer = nullptr;
    ABSL_ASSIGN_OR_RETURN(buffer, device_.Allocate(std::bit_ceil(bytes), Memory::kDevice));
  }
  return buffer->bytes().data();
}

// Allocating can take longer than the sweep, so only values that may outlast a launch get their
// own.
absl::StatusOr<std::unique_ptr<Buffer>> SweepLauncher::RoomForValues(const Plan& plan,
                                                                     size_t bytes) {
  if (plan.has_progress()) return device_.Allocate(bytes, Memory::kDevice);
  ABSL_ASSIGN_OR_RETURN(std::byte * room, Reserve(kValues, bytes));
  return std::make_unique<BorrowedBuffer>(std::span(room, bytes));
}

// A copy from pageable memory has read it by the time that the call returns.
absl::StatusOr<std::byte*> SweepLauncher::Upload(Room room, std::span<const std::byte> bytes) {
  if (bytes.empty()) return nullptr;
  ABSL_ASSIGN_OR_RETURN(std::byte * to, Reserve(room, bytes.size()));
  ABSL_RETURN_IF_ERROR(
      Check(cudaMemcpyAsync(to, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream_)));
  return to;
}

absl::Status SweepLauncher::Enqueue(const CudaSweepPlan& plan, const Region& region, Step& step,
                                    std::span<const Operand> operands) {
  const SweepPlan::Extent extent = plan.ExtentOf(step, region);
  const size_t series_bytes = extent.words * sizeof(uint64_t);
  std::vector<uint64_t*> series = step.targets;
  if (series.empty()) {
    ABSL_ASSIGN_OR_RETURN(std::byte * room, Reserve(kResults, extent.series * series_bytes));
    for (size_t i = 0; i < extent.series; ++i)
      series.push_back(reinterpret_cast<uint64_t*>(room + i * series_bytes));
  }
  if (step.kind == Step::kHistogram || step.kind == Step::kWindows) {
    ABSL_RETURN_IF_ERROR(Check(cudaMemsetAsync(series[0], 0, series_bytes, stream_)));
  }
  ABSL_ASSIGN_OR_RETURN(const std::byte* table, Upload(kTable, step.table));
  GridWork work = {};
  work.sweep = plan.WorkFor(region, step, operands, table, series);
  work.sweep.thresholds = plan.Thresholds(step.field);
  work.failure = As<Failure>(rooms_[kFailure]);
  work.alarms = As<Alarms>(alarms_);
  if (plan.input().transform)
    std::ranges::copy(plan.input().transform->bindings().inputs, work.inputs);

  work.tiles = work.sweep.offsets ? 1 : std::max(PartsOf(work.sweep.length, kTileSize), 1u);
  ABSL_RETURN_IF_ERROR(EnqueueKernels(plan, step, work, work.tiles * region.segments));
  if (work.sweep.offsets != nullptr && plan.input().segments->longest() > kTileSize) {
    std::vector<LongSegment> listed;
    uint32_t tiles = 0;
    for (const auto [segment, samples] : plan.input().segments->Stretches(
             region.first_segment, region.first_segment + region.segments)) {
      const uint32_t own = PartsOf(samples, kTileSize);
      listed.push_back({static_cast<uint32_t>(segment - region.first_segment),
                        std::exchange(tiles, tiles + own)});
      work.tiles = std::max(work.tiles, own);
    }
    ABSL_ASSIGN_OR_RETURN(const std::byte* list,
                          Upload(kLongSegments, std::as_bytes(std::span(listed))));
    work.long_segments = reinterpret_cast<const LongSegment*>(list);
    work.long_count = listed.size();
    if (tiles > 0) {
      ABSL_RETURN_IF_ERROR(EnqueueKernels(plan, step, work, tiles));
    }
  }
  if (!step.targets.empty()) return absl::OkStatus();
  step.found.resize(extent.series * extent.words);
  return Check(cudaMemcpyAsync(step.found.data(), series[0], extent.series * series_bytes,
                               cudaMemcpyDeviceToHost, stream_));
}

absl::Status SweepLauncher::EnqueueKernels(const CudaSweepPlan& plan, const Step& step,
                                           GridWork work, uint32_t tiles) {
  const auto kernel = [&](SweepKernel which) { return plan.Kernel(step.field, which); };
  const Region& region = work.sweep.region;
  switch (step.kind) {
    case Step::kStatistics:
    case Step::kStates:
      return AddAndMerge(kernel(kAddTiles), kernel(kMergeTiles), work, tiles);
    case Step::kCrossStates:
      return AddAndMerge(kernel(kAddCrossTiles), kernel(kMergeCrossTiles), work, tiles);
    case Step::kHistogram:
    case Step::kWindows:
      work.pieces = tiles * region.columns;
      work.pieces_per_warp = 1;
      return StartWarps(kernel(step.kind == Step::kWindows ? kCountWindows : kCountBins), work);
    case Step::kQuantile:
    case Step::kTailMean:
      Deal(work, (work.long_count > 0 ? work.long_count : region.segments) * region.columns);
      ABSL_RETURN_IF_ERROR(work.tiles > 1
                               ? Start(kernel(kSelectQuantiles), work, work.pieces, kSelectThreads)
                               : StartWarps(kernel(kSelectQuantiles), work));
      if (step.kind == Step::kQuantile) return absl::OkStatus();
      break;
    case Step::kTailStates:
      break;
  }
  return AddAndMerge(kernel(kAddTailTiles), kernel(kMergeTailTiles), work, tiles);
}

absl::Status SweepLauncher::AddAndMerge(const void* add, const void* merge, GridWork work,
                                        uint32_t tiles) {
  const Region& region = work.sweep.region;
  Deal(work, tiles * region.columns);
  if (work.tiles > 1) {
    ABSL_ASSIGN_OR_RETURN(std::byte * room, Reserve(kTileStates, work.pieces * sizeof(State)));
    work.tile_states = reinterpret_cast<State*>(room);
  }
  ABSL_RETURN_IF_ERROR(StartWarps(add, work));
  work.pieces_per_warp = 1;
  for (work.merged = 1; work.merged < work.tiles; work.merged *= kMergedStates) {
    work.pieces = (work.long_count > 0 ? work.long_count : region.segments) * region.columns *
                  PartsOf(work.tiles, work.merged * kMergedStates);
    ABSL_RETURN_IF_ERROR(StartWarps(merge, work));
  }
  return absl::OkStatus();
}

void SweepLauncher::Deal(GridWork& work, uint32_t pieces) const {
  const SweepWork& sweep = work.sweep;
  // For ragged segments, the mean.
  const uint64_t length = work.tiles > 1 ? kTileSize : std::max<uint64_t>(sweep.length, 1);
  const uint64_t plenty = std::bit_floor(pieces / (kWarpsPerMultiprocessor * multiprocessors_) + 1);
  work.pieces = pieces;
  work.across = std::bit_floor(std::min<uint64_t>(sweep.region.columns, kAcross));
  const uint64_t most = std::min(std::bit_floor(kValuesPerWarp / length), plenty);
  work.pieces_per_warp = std::max<uint64_t>(most, work.across);
  if (sweep.offsets != nullptr) {
    work.pieces_per_warp = std::min<uint32_t>(work.pieces_per_warp, kWarpThreads);
  } else {
    work.pieces_per_warp =
        std::max(work.pieces_per_warp,
                 kWarpThreads / LanesFor(length) * (length <= kTileColumns ? kShortRounds : 1));
  }
}

absl::Status SweepLauncher::StartWarps(const void* kernel, const GridWork& work) {
  return Start(kernel, work, PartsOf(work.pieces, uint64_t{work.pieces_per_warp} * kBlockWarps),
               kBlockThreads);
}

absl::Status SweepLauncher::Start(const void* kernel, const GridWork& work, uint32_t blocks,
                                  uint32_t threads) {
  void* arguments[] = {const_cast<GridWork*>(&work)};
  return Check(cudaLaunchKernel(kernel, blocks, threads, arguments, 0, stream_));
}

}  // namespace variate::cuda
