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

// Several rounds of resident threads, so that all finish together.
constexpr uint64_t kSobolThreadsPerMultiprocessor = 16384;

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
  const uint64_t points = std::clamp<uint64_t>(
      kSobolThreadsPerMultiprocessor * multiprocessors_ / work.dimensions, 1, work.count);
  work.level = std::countr_zero(std::bit_floor(points));
  return Run(kernel, work, uint64_t{work.dimensions} << work.level);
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
