#include "server/scheduler/fill_task.h"

#include <algorithm>
#include <utility>

namespace variate::server {
namespace {

// A range is cut at multiples of this, which keeps each piece aligned for vector stores.
constexpr uint64_t kCutSamples = 256;

}  // namespace

FillTask::FillTask(Work work, Notify notify, std::function<void()> on_progress)
    : work_(std::move(work)), notify_(std::move(notify)), on_progress_(std::move(on_progress)) {
  for (const Slice& range : work_.ranges) samples_ += range.count;
}

uint64_t FillTask::progress() const {
  const std::scoped_lock lock(mutex_);
  return meter_.reading();
}

std::optional<absl::Status> FillTask::outcome() const {
  const std::scoped_lock lock(mutex_);
  return outcome_;
}

bool FillTask::TakeSlices(const Quota& quota, std::vector<Slice>& slices) {
  Nanoseconds time = quota.time;
  for (size_t taken = 0; taken == 0 || (taken < quota.slices && time.count() > 0); ++taken) {
    Slice& range = work_.ranges[next_range_];
    const uint64_t affordable = (SamplesIn(*range.plan, time) / kCutSamples + 1) * kCutSamples;
    const uint64_t count = std::min({range.count, affordable, kMaxSliceSamples});
    slices.push_back(range);
    slices.back().count = count;
    time -= CostOf(*range.plan, count);
    range.address = Advance(range.address, count);
    if (range.values != nullptr) range.values += count * range.plan->sample_bytes();
    range.count -= count;
    if (range.count == 0 && ++next_range_ == work_.ranges.size()) return false;
  }
  return true;
}

void FillTask::OnDone(std::span<const Slice> slices, const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (outcome_) return;
  for (const Slice& slice : slices) completed_ += slice.count;
  if (status.ok() && completed_ < samples_) {
    if (!on_progress_ || !meter_.Update(completed_)) return;
    lock.unlock();
    return on_progress_();
  }
  // Whoever learns the outcome finds a program's inputs released, and their quota free.
  if (status.ok()) work_.plans.clear();
  outcome_ = status;
  lock.unlock();
  notify_(status);
}

}  // namespace variate::server
