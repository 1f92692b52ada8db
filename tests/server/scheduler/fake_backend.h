// A backend whose value at an offset is that offset, or for a program its row, and whose launches
// the test steps through.
#ifndef VARIATE_TESTS_SERVER_SCHEDULER_FAKE_BACKEND_H_
#define VARIATE_TESTS_SERVER_SCHEDULER_FAKE_BACKEND_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "kernels/job/backend.h"
#include "server/scheduler/scheduler.h"

namespace variate::server {

// Each estimates a nanosecond for a sample.
inline std::shared_ptr<const Plan> FakePlan(decltype(Job::sink) sink = ValuesSink{}) {
  return std::make_shared<Plan>(
      Plan::Facts{.job = {{}, std::move(sink)}, .fields = {{"", Dtype::kUint64}}});
}

inline std::shared_ptr<const Plan> FakeProgramPlan() {
  return std::make_shared<Plan>(Plan::Facts{.job = {ProgramSource(), ValuesSink()},
                                            .fields = {{"y", Dtype::kUint64}},
                                            .has_progress = true});
}

class FakeBackend final : public Backend {
 public:
  using Launches = std::vector<std::vector<Slice>>;

  explicit FakeBackend(int threads = 1) {
    info_.concurrent_launches = threads;
    info_.memory_bytes = 4000;
  }

  // Set these before the first launch.
  std::function<absl::Status(const Slice&)> fault = [](const Slice&) { return absl::OkStatus(); };
  std::function<uint64_t(const Slice&)> true_nanoseconds = [](const Slice& s) { return s.count; };
  absl::Status allocation_fault;
  // For programs.
  uint64_t runs_per_launch = kMaxSliceSamples;
  std::set<uint64_t> failing_offsets;

  // Launches beyond the first `count` begin, and then wait.
  void LetFinish(size_t count = std::numeric_limits<size_t>::max()) {
    const std::scoped_lock lock(mutex_);
    may_finish_ = count;
    changed_.notify_all();
  }

  // Waits until `count` launches have begun, and returns all that have.
  Launches AwaitLaunches(size_t count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return launches_.size() >= count; });
    return launches_;
  }

  // With a clock that only launches move.
  SchedulerOptions Options() {
    return {.clock = [this] {
      const std::scoped_lock lock(mutex_);
      return now_;
    }};
  }

  size_t allocations() const { return allocations_; }

  const DeviceInfo& info() const override { return info_; }
  uint64_t UsedMemoryBytes() const override { return 0; }
  using Backend::Prepare;
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort /*effort*/) override {
    return FakePlan(job.sink);
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    std::unique_lock lock(mutex_);
    launches_.emplace_back(slices.begin(), slices.end());
    changed_.notify_all();
    changed_.wait(lock, [&, number = launches_.size()] { return number <= may_finish_; });
    for (const Slice& slice : slices) now_ += std::chrono::nanoseconds(true_nanoseconds(slice));
    lock.unlock();
    absl::Status status;
    for (const Slice& slice : slices) {
      status.Update(fault(slice));
      slice.progress != nullptr ? RunProgram(slice) : Run(slice);
    }
    return status;
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory /*memory*/) override {
    if (!allocation_fault.ok()) return allocation_fault;
    ++allocations_;
    return std::make_unique<HeapBuffer>(bytes);
  }

  absl::Status Write(std::span<const std::byte> from, std::byte* to) override {
    std::ranges::copy(from, to);
    return absl::OkStatus();
  }

  absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t>, uint64_t) override {
    return absl::UnimplementedError("the scheduler reads no offsets");
  }

 private:
  class HeapBuffer final : public Buffer {
   public:
    explicit HeapBuffer(size_t size) : storage_(size), bytes_(storage_) {}
    std::span<std::byte> bytes() const override { return bytes_; }

   private:
    std::vector<std::byte> storage_;
    std::span<std::byte> bytes_;
  };

  void RunProgram(const Slice& slice) const {
    Progress& progress = *slice.progress;
    for (const uint64_t end = std::min(slice.count, progress.done + runs_per_launch);
         progress.done < end; ++progress.done) {
      if (const uint64_t offset = slice.address.offset + progress.done;
          failing_offsets.contains(offset)) {
        progress.fault = absl::OutOfRangeError("offset " + std::to_string(offset));
        return;
      }
      const uint64_t row = progress.first_row + progress.done;
      std::memcpy(slice.values + progress.done * sizeof(row), &row, sizeof(row));
    }
  }

  static void Run(const Slice& slice) {
    const uint64_t first = slice.address.offset;
    if (slice.partial != nullptr) {
      *slice.partial = {{Summary()}, {}};
      slice.partial->summaries[0].count = slice.count;
      slice.partial->summaries[0].integer_sum_low =
          slice.count * first + slice.count * (slice.count - 1) / 2;
      return;
    }
    for (uint64_t value = first; value < first + slice.count; ++value) {
      std::memcpy(slice.values + (value - first) * sizeof(value), &value, sizeof(value));
    }
  }

  DeviceInfo info_;
  std::atomic<size_t> allocations_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  Launches launches_;
  size_t may_finish_ = std::numeric_limits<size_t>::max();
  std::chrono::steady_clock::time_point now_;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_SCHEDULER_FAKE_BACKEND_H_
