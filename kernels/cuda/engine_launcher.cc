#include "kernels/cuda/engine_launcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/cuda/block_shape.h"
#include "kernels/cuda/kernels.h"
#include "kernels/job/sobol_directions.h"
#include "kernels/job/xorwow_jumps.h"

namespace variate::cuda {
namespace {

constexpr uint32_t ChunksFor(uint64_t places) {
  return static_cast<uint32_t>(places / kXorwowLanes >> kXorwowChunkLevel) + 1;
}

constexpr uint32_t kMostChunks = ChunksFor(kMaxSliceSamples + kXorwowLanes);

// A row of Sobol points has at least this many numbers, and fills whole lines of the cache.
constexpr uint32_t kLeastRowNumbers = 2048;
constexpr uint32_t kLineBytes = 128;
constexpr int kLeastRowLevel = 5;
// A thread's start costs as much as a few batches. Several rounds of threads finish together.
constexpr uint32_t kMostOwnBatches = 64;
constexpr uint32_t kSobolThreadsPerMultiprocessor = 4096;
// The kernel counts a launch's numbers in 32 bits.
constexpr uint32_t kMostSobolNumbers = 1 << 30;

SobolGrid GridFor(const EngineWork& work, int multiprocessors) {
  SobolGrid grid = {};
  grid.level =
      std::max<int>(std::bit_width((kLeastRowNumbers - 1) / work.dimensions), kLeastRowLevel);
  const uint32_t line = kLineBytes / work.value_bytes;
  grid.overhang = (reinterpret_cast<uintptr_t>(work.values) / work.value_bytes -
                   work.address.offset * work.dimensions) %
                  line;
  grid.groups = ((work.dimensions << grid.level) + grid.overhang + line - 1) / line *
                (kLineBytes / SobolGrid::kGroupBytes);
  const int batch_level = grid.level + SobolGrid::kBatchLevel;
  grid.first_point = work.address.offset >> batch_level << batch_level;
  grid.batches = ((work.address.offset + work.count - 1 - grid.first_point) >> batch_level) + 1;
  grid.own_batches =
      std::clamp(grid.batches * grid.groups / (kSobolThreadsPerMultiprocessor * multiprocessors),
                 1u, kMostOwnBatches);
  return grid;
}

XorwowRow* RowIn(const Buffer& buffer) {
  return reinterpret_cast<XorwowRow*>(buffer.bytes().data());
}

}  // namespace

struct Engines::XorwowTables {
  XorwowRow lanes;
  XorwowJump chunks[kMostChunks];
};

absl::StatusOr<const uint32_t*> Engines::SobolTable() {
  const std::scoped_lock lock(mutex_);
  if (directions_ == nullptr) {
    ABSL_ASSIGN_OR_RETURN(directions_, device_.Upload(std::as_bytes(SobolDirections())));
  }
  return reinterpret_cast<const uint32_t*>(directions_->bytes().data());
}

absl::StatusOr<const Engines::XorwowTables*> Engines::XorwowJumps() {
  const std::scoped_lock lock(mutex_);
  if (jumps_ == nullptr) {
    const auto tables = std::make_unique<XorwowTables>();
    tables->lanes = LaneJumps();
    std::ranges::copy(JumpsInStepsOf(kXorwowChunkLevel, kMostChunks), tables->chunks);
    ABSL_ASSIGN_OR_RETURN(jumps_, device_.Upload(std::as_bytes(std::span(tables.get(), 1))));
  }
  return reinterpret_cast<const XorwowTables*>(jumps_->bytes().data());
}

absl::Status EngineLauncher::Launch(const void* kernel, EngineWork work) {
  ABSL_RETURN_IF_ERROR(device_.Enter());
  return IsSobol(work.address.engine) ? LaunchSobol(kernel, work) : LaunchXorwow(kernel, work);
}

absl::Status EngineLauncher::LaunchXorwow(const void* kernel, EngineWork& work) {
  ABSL_ASSIGN_OR_RETURN(const Engines::XorwowTables* tables, engines_.XorwowJumps());
  auto [states, continues] = engines_.pool().Take(work.address);
  for (std::unique_ptr<Buffer>* buffer : {&states, &spare_}) {
    if (*buffer != nullptr) continue;
    ABSL_ASSIGN_OR_RETURN(*buffer, device_.Allocate(sizeof(XorwowRow), Memory::kDevice));
  }
  work.states = RowIn(*states);
  work.next_states = RowIn(*spare_);
  work.chunk_jumps = tables->chunks;
  if (!continues) {
    XorwowState<uint32_t> first = FirstLaneState(work.address);
    const XorwowRow* jumps = &tables->lanes;
    void* arguments[] = {&first, static_cast<void*>(&jumps), static_cast<void*>(&work.states)};
    ABSL_RETURN_IF_ERROR(
        device_.Check(cudaLaunchKernel(RebuildXorwowKernel(), kXorwowLanes / kBlockThreads,
                                       kBlockThreads, arguments, 0, stream_),
                      "launch"));
  }
  const uint64_t chunks = ChunksFor(work.address.offset % kXorwowLanes + work.count);
  ABSL_RETURN_IF_ERROR(Run(kernel, work, chunks * kXorwowLanes));
  engines_.pool().Keep(Advance(work.address, work.count), std::exchange(spare_, std::move(states)));
  return absl::OkStatus();
}

absl::Status EngineLauncher::LaunchSobol(const void* kernel, EngineWork& work) {
  ABSL_ASSIGN_OR_RETURN(work.directions, engines_.SobolTable());
  for (uint32_t left = work.count; left > 0; left -= work.count) {
    work.count = std::min(left, kMostSobolNumbers / work.dimensions);
    const SobolGrid& grid = work.grid = GridFor(work, multiprocessors_);
    ABSL_RETURN_IF_ERROR(
        Run(kernel, work, uint64_t{grid.groups} * ((grid.batches - 1) / grid.own_batches + 1)));
    work.address.offset += work.count;
    work.values = static_cast<std::byte*>(work.values) +
                  uint64_t{work.count} * work.dimensions * work.value_bytes;
  }
  return absl::OkStatus();
}

absl::Status EngineLauncher::Run(const void* kernel, EngineWork& work, uint64_t threads) {
  void* arguments[] = {&work};
  absl::Status status = device_.Check(
      cudaLaunchKernel(kernel, static_cast<uint32_t>((threads - 1) / kBlockThreads + 1),
                       kBlockThreads, arguments, 0, stream_),
      "launch");
  // Also after an error: a kernel before this one may be running.
  status.Update(device_.Check(cudaStreamSynchronize(stream_), "launch"));
  return status;
}

}  // namespace variate::cuda
