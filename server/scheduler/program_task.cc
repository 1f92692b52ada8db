#include "server/scheduler/program_task.h"

#include <utility>

#include "server/errors.h"

namespace variate::server {

ProgramTask::ProgramTask(std::shared_ptr<Task> inner, Options options)
    : inner_(std::move(inner)), options_(std::move(options)), probing_(options_.probes) {}

bool ProgramTask::TakeSlices(const Quota& quota, std::vector<Slice>& slices) {
  const std::scoped_lock lock(mutex_);
  OpenSlice* next = FindPaused();
  if (next == nullptr && MayOpen()) next = Open(probing_ ? Nanoseconds::zero() : quota.time);
  if (next != nullptr) {
    next->running = true;
    slices.push_back(next->slice);
  }
  queued_ = FindPaused() != nullptr || MayOpen();
  return queued_;
}

void ProgramTask::OnDone(std::span<const Slice> slices, const absl::Status& status) {
  if (!status.ok()) return inner_->OnDone(slices, status);
  const uint64_t offset = slices.front().address.offset;
  std::unique_lock lock(mutex_);
  OpenSlice& open = open_.at(offset);
  open.running = false;
  const bool finished = open.progress.fault.ok() && open.progress.done == open.slice.count;
  if (!open.progress.fault.ok() && (!faulty_slice_ || offset < *faulty_slice_)) {
    faulty_slice_ = offset;
    fault_ = WithReason(open.progress.fault, "PROGRAM_FAULT");
  }
  if (finished) {
    open_.erase(offset);
    probing_ = false;
  }
  if (faulty_slice_) {
    std::erase_if(open_, [&](const auto& each) {
      return each.first >= *faulty_slice_ && !each.second.running;
    });
    if (!open_.empty()) return;
    lock.unlock();
    inner_->OnDone({}, fault_);
  } else if (finished) {
    lock.unlock();
    inner_->OnDone(slices, status);
  }
}

bool ProgramTask::Resumes() {
  const std::scoped_lock lock(mutex_);
  if (queued_) return false;
  queued_ = FindPaused() != nullptr || MayOpen();
  return queued_;
}

ProgramTask::OpenSlice* ProgramTask::FindPaused() {
  for (auto& [offset, open] : open_) {
    if (!open.running) return &open;
  }
  return nullptr;
}

bool ProgramTask::MayOpen() const {
  return inner_has_more_ && !faulty_slice_ && (!probing_ || open_.empty());
}

ProgramTask::OpenSlice* ProgramTask::Open(Nanoseconds time) {
  std::vector<Slice> taken;
  inner_has_more_ = inner_->TakeSlices({.time = time, .slices = 1}, taken);
  const uint64_t offset = taken.front().address.offset;
  OpenSlice& open = open_[offset];
  open.progress = {.first_row = offset - options_.row_origin, .arrays = options_.arrays};
  open.slice = taken.front();
  open.slice.progress = &open.progress;
  return &open;
}

std::shared_ptr<Task> TaskFor(const Plan& plan, std::shared_ptr<Task> task,
                              ProgramTask::Options options) {
  if (!plan.has_progress()) return task;
  return std::make_shared<ProgramTask>(std::move(task), std::move(options));
}

}  // namespace variate::server
