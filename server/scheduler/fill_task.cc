#include "server/scheduler/fill_task.h"

#include <algorithm>
#include <utility>

namespace variate::server {
namespace {

// A range is cut at multiples of this, which keeps each piece aligned for vector stores.
constexpr uint64_t kCutSamples = 256;

}  // namespace

FillTask::FillTask(Work work, Notify notify) : work_(std::move(work)), notify_(std::move(notify)) {
  for (const Slice& range : work_.ranges) samples_left_ += range.count;
}

std::optional<absl::Status> FillTask::outcome() const {
  const std::scoped_lock lock(mutex_);
  return outcome_;
}

bool FillTask::TakeSlices(const Quota& quota, std::vector<Slice>& slices) {
  Nanoseconds time = quota.time;
  for (size_t taken = 0; taken < quota.slices && time.count() > 0; ++taken) {
    Slice& range = work_.ranges[next_range_];
    const uint64_t affordable = (SamplesIn(*range.plan, time) / kCutSamples + 1) * kCutSamples;
    const uint64_t count = std::min(range.count, affordable);
    slices.push_back(range);
    slices.back().count = count;
    time -= CostOf(*range.plan, count);
    range.address = Advance(range.address, count);
    range.values += count * range.plan->sample_bytes();
    range.count -= count;
    if (range.count == 0 && ++next_range_ == work_.ranges.size()) return false;
  }
  return true;
}

void FillTask::OnDone(std::span<const Slice> slices, const absl::Status& status) {
  {
    const std::scoped_lock lock(mutex_);
    for (const Slice& slice : slices) samples_left_ -= slice.count;
    if (outcome_ || (status.ok() && samples_left_ > 0)) return;
    outcome_ = status;
  }
  notify_(status);
}

}  // namespace variate::server
