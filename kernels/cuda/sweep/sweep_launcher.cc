#include "kernels/cuda/sweep/sweep_launcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/status/status_macros.h"

namespace variate::cuda {
namespace {

// Small launches do not then grow a buffer step by step.
constexpr size_t kLeastBufferBytes = size_t{1} << 20;
// A warp's loads then take whole lines of the cache.
constexpr size_t kValuesAlignment = 128;

const CudaSweepPlan& SweepPlanOf(const Slice& slice) {
  return static_cast<const CudaSweepPlan&>(*slice.plan);
}

// Allocating can take longer than the sweep, so only values that may outlast a launch get their
// own memory.
size_t BorrowedBytes(const Slice& slice) {
  const size_t bytes =
      slice.plan->has_progress() ? 0 : SweepPlanOf(slice).BytesOf(slice.sweep->region);
  return (bytes + kValuesAlignment - 1) / kValuesAlignment * kValuesAlignment;
}

class BorrowedBuffer final : public Buffer {
 public:
  explicit BorrowedBuffer(std::span<std::byte> bytes) : bytes_(bytes) {}
  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace

absl::Status SweepLauncher::Launch(std::span<const Slice> slices, Make make) {
  if (slices.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(device_.Enter());
  if (alarms_ == nullptr) {
    ABSL_ASSIGN_OR_RETURN(failure_, device_.Allocate(sizeof(Failure), Memory::kDevice));
    ABSL_RETURN_IF_ERROR(ClearFailure());
    ABSL_ASSIGN_OR_RETURN(alarms_, device_.Allocate(sizeof(Alarms), Memory::kHost));
  }
  while (!slices.empty()) {
    size_t bytes = BorrowedBytes(slices.front());
    size_t taken = 1;
    while (taken < slices.size() && bytes + BorrowedBytes(slices[taken]) <= kMaxSweepBytes) {
      bytes += BorrowedBytes(slices[taken++]);
    }
    ABSL_RETURN_IF_ERROR(Reserve(values_, bytes, Memory::kDevice).status());
    ABSL_RETURN_IF_ERROR(LaunchRound(slices.first(taken), make));
    slices = slices.subspan(taken);
  }
  return absl::OkStatus();
}

absl::Status SweepLauncher::LaunchRound(std::span<const Slice> slices, Make make) {
  std::span<std::byte> free = values_->bytes();
  std::vector<Slice> draws;
  std::vector<Fetched> fetched;
  for (const Slice& slice : slices) {
    const CudaSweepPlan& plan = SweepPlanOf(slice);
    const auto allocate = [&](size_t bytes) -> absl::StatusOr<std::unique_ptr<Buffer>> {
      if (plan.has_progress()) return device_.Allocate(bytes, Memory::kDevice);
      return std::make_unique<BorrowedBuffer>(free.first(bytes));
    };
    const auto draw = [&](const Slice& values) {
      if (plan.has_progress()) return make({&values, 1});
      draws.push_back(values);
      return absl::OkStatus();
    };
    ABSL_ASSIGN_OR_RETURN(std::vector<Operand> operands, plan.Fetch(slice, allocate, draw));
    free = free.subspan(BorrowedBytes(slice));
    if (!operands.empty()) fetched.push_back({&plan, slice.sweep, std::move(operands)});
  }
  if (!draws.empty()) {
    ABSL_RETURN_IF_ERROR(make(draws));
  }
  ABSL_ASSIGN_OR_RETURN(const Alarms alarms, Run(fetched));
  if (alarms.failed || alarms.overflowed) {
    ABSL_RETURN_IF_ERROR(ClearFailure());
    for (const Fetched& each : fetched) ABSL_RETURN_IF_ERROR(FindFault(each));
  }
  for (const Fetched& each : fetched) each.sweep->values = nullptr;
  return absl::OkStatus();
}

absl::Status SweepLauncher::FindFault(const Fetched& fetched) {
  ABSL_ASSIGN_OR_RETURN(const Alarms alarms, Run({&fetched, 1}));
  if (alarms.overflowed) fetched.sweep->fault = SweepPlan::Overflow();
  if (!alarms.failed) return absl::OkStatus();
  // The lowest index is known now, so only it leaves its cause.
  ABSL_RETURN_IF_ERROR(Run({&fetched, 1}).status());
  Failure failure = {};
  ABSL_RETURN_IF_ERROR(device_.Copy(failure_->bytes(), reinterpret_cast<std::byte*>(&failure)));
  fetched.sweep->fault = fetched.plan->input().transform->Describe(failure.cause, failure.index);
  return ClearFailure();
}

absl::Status SweepLauncher::ClearFailure() {
  return Check(cudaMemsetAsync(DataOf<Failure>(failure_), 0xFF, sizeof(Failure), stream_));
}

absl::StatusOr<Alarms> SweepLauncher::Run(std::span<const Fetched> sweeps) {
  std::vector<ReadyStep> steps;
  for (const auto& [plan, sweep, operands] : sweeps) {
    for (Step& step : sweep->steps) {
      steps.push_back({plan, &plan->kernels(step.field), &sweep->region, &step, operands});
    }
  }
  *DataOf<Alarms>(alarms_) = {};
  for (std::span<const ReadyStep> left = steps; !left.empty();) {
    absl::StatusOr<SweepBatch> batch = Plan(left);
    absl::Status status = batch.ok() ? Enqueue(*batch) : batch.status();
    // Also after an error: kernels that did start use memory that the caller is about to free.
    status.Update(Check(cudaStreamSynchronize(stream_)));
    if (!status.ok()) {
      // A failure that stayed would hide those of later sweeps.
      ClearFailure().IgnoreError();
      return status;
    }
    batch->Deliver(results_->bytes().data());
    left = left.subspan(batch->steps());
  }
  return *DataOf<Alarms>(alarms_);
}

absl::StatusOr<SweepBatch> SweepLauncher::Plan(std::span<const ReadyStep> steps) {
  while (true) {
    SweepBatch::Places places = {.failure = DataOf<Failure>(failure_),
                                 .alarms = DataOf<Alarms>(alarms_)};
    for (int room = 0; room < SweepBatch::kRooms; ++room) {
      ABSL_RETURN_IF_ERROR(Reserve(rooms_[room], 0, Memory::kDevice).status());
      places.rooms[room] = rooms_[room]->bytes().data();
    }
    SweepBatch batch(steps, places, multiprocessors_);
    bool moved = false;
    for (int room = 0; room < SweepBatch::kRooms; ++room) {
      const size_t bytes = batch.bytes(static_cast<SweepBatch::Room>(room));
      ABSL_ASSIGN_OR_RETURN(const bool is_new, Reserve(rooms_[room], bytes, Memory::kDevice));
      moved |= is_new;
    }
    ABSL_RETURN_IF_ERROR(
        Reserve(results_, batch.bytes(SweepBatch::kResults), Memory::kHost).status());
    if (!moved) return batch;
  }
}

absl::Status SweepLauncher::Enqueue(const SweepBatch& batch) {
  // A copy from pageable memory has read it by the time that the call returns.
  if (const std::span<const std::byte> tables = batch.tables(); !tables.empty()) {
    ABSL_RETURN_IF_ERROR(
        Check(cudaMemcpyAsync(DataOf<void>(rooms_[SweepBatch::kTables]), tables.data(),
                              tables.size(), cudaMemcpyHostToDevice, stream_)));
  }
  for (const std::span<std::byte> counts : batch.counts()) {
    ABSL_RETURN_IF_ERROR(Check(cudaMemsetAsync(counts.data(), 0, counts.size(), stream_)));
  }
  for (SweepBatch::KernelLaunch launch : batch.launches()) {
    void* arguments[] = {&launch.lone, static_cast<void*>(&launch.table)};
    ABSL_RETURN_IF_ERROR(Check(cudaLaunchKernel(launch.kernel, dim3(launch.blocks, launch.works),
                                                launch.threads, arguments, 0, stream_)));
  }
  const size_t bytes = batch.bytes(SweepBatch::kResults);
  if (bytes == 0) return absl::OkStatus();
  return Check(cudaMemcpyAsync(DataOf<void>(results_), DataOf<void>(rooms_[SweepBatch::kResults]),
                               bytes, cudaMemcpyDeviceToHost, stream_));
}

absl::StatusOr<bool> SweepLauncher::Reserve(std::unique_ptr<Buffer>& buffer, size_t bytes,
                                            Memory memory) {
  if (buffer != nullptr && buffer->bytes().size() >= bytes) return false;
  buffer = nullptr;
  ABSL_ASSIGN_OR_RETURN(
      buffer, device_.Allocate(std::bit_ceil(std::max(bytes, kLeastBufferBytes)), memory));
  return true;
}

}  // namespace variate::cuda
