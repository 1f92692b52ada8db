#include "server/scheduler/reduce_task.h"

#include <utility>

namespace variate::server {
namespace {

constexpr std::chrono::milliseconds kProgressInterval(100);

}  // namespace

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
  return Progress{completed_at_notice_,
                  reduction_.done() ? std::optional(reduction_.Finish()) : std::nullopt};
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
      const auto now = std::chrono::steady_clock::now();
      if (!reduction_.done() && now - last_notice_ < kProgressInterval) return;
      last_notice_ = now;
      completed_at_notice_ = reduction_.completed();
    }
  }
  notify_();
}

}  // namespace variate::server
