#include "server/scheduler/reduce_task.h"

#include <utility>

namespace variate::server {

ReduceTask::ReduceTask(std::shared_ptr<const Plan> plan, Reduction reduction, Address start,
                       uint64_t count, std::function<void()> notify)
    : plan_(std::move(plan)),
      start_(start),
      count_(count),
      notify_(std::move(notify)),
      reduction_(std::move(reduction)) {}

uint64_t ReduceTask::completed() const {
  const std::scoped_lock lock(mutex_);
  return reduction_.completed();
}

absl::StatusOr<ReduceTask::Progress> ReduceTask::progress() const {
  const std::scoped_lock lock(mutex_);
  if (!status_.ok()) return status_;
  if (reduction_.done()) return Progress{count_, reduction_.Finish()};
  return Progress{meter_.reading(), std::nullopt};
}

bool ReduceTask::TakeSlices(const Quota& quota, std::vector<Slice>& slices) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Reduction::Part> part = reduction_.NextPart(SamplesIn(*plan_, quota.time));
  if (!part) return false;
  if (idle_partials_.empty()) idle_partials_.push_back(&partials_.emplace_back());
  slices.push_back({.plan = plan_.get(),
                    .address = Advance(start_, part->start),
                    .count = part->count,
                    .partial = idle_partials_.back()});
  idle_partials_.pop_back();
  return part->start + part->count < count_;
}

void ReduceTask::OnDone(std::span<const Slice> slices, const absl::Status& status) {
  {
    const std::scoped_lock lock(mutex_);
    status_.Update(status);
    if (status_.ok()) {
      for (const Slice& slice : slices) {
        reduction_.Add({slice.address.offset - start_.offset, slice.count}, *slice.partial);
        idle_partials_.push_back(slice.partial);
      }
      if (!reduction_.done() && !meter_.Update(reduction_.completed())) return;
    }
  }
  notify_();
}

}  // namespace variate::server
