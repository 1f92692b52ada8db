#include "server/scheduler/reduce_task.h"

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "server/scheduler/program_task.h"

namespace variate::server {

class ReduceTask::PassTask final : public Task {
 public:
  PassTask(std::shared_ptr<ReduceTask> owner, Pass& pass) : owner_(std::move(owner)), pass_(pass) {}

  bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) override {
    const std::scoped_lock lock(owner_->mutex_);
    Errand errand = pass_.next(SamplesIn(*pass_.plan, quota.time));
    slices.push_back(errand.slice);
    running_.emplace(errand.slice.address.offset, std::move(errand.finish));
    handed_out_ = errand.last;
    return !handed_out_;
  }

  void OnDone(std::span<const Slice> slices, const absl::Status& status) override {
    ReduceTask& owner = *owner_;
    std::unique_lock lock(owner.mutex_);
    owner.status_.Update(status);
    for (const Slice& slice : slices) {
      const auto finish = running_.extract(slice.address.offset);
      if (owner.status_.ok()) owner.status_ = finish.mapped()();
    }
    const bool failed = !owner.status_.ok();
    const bool ended = !failed && handed_out_ && running_.empty();
    const bool reports = owner.meter_.Update(owner.meter_.reading() + 1);
    lock.unlock();
    if (failed) owner.Cancel();
    if (ended) owner.Resume();
    if (failed || reports) owner.options_.notify();
  }

  bool cancelled() const override { return Task::cancelled() || owner_->cancelled_; }

 private:
  const std::shared_ptr<ReduceTask> owner_;
  Pass& pass_;
  // By the slices' offsets.
  std::map<uint64_t, std::function<absl::Status()>> running_;
  bool handed_out_ = false;
};

ReduceTask::ReduceTask(Scheduler& scheduler, Passes passes, Options options)
    : scheduler_(scheduler), options_(std::move(options)), passes_(std::move(passes)) {}

void ReduceTask::Resume() {
  std::unique_lock lock(mutex_);
  Pass* pass = passes_.Next();
  phase_ = pass == nullptr ? Phase::kDone : pass->next ? Phase::kRunning : Phase::kPaused;
  if (pass != nullptr) status_.Update(pass->status);
  const bool runs = phase_ == Phase::kRunning;
  const bool is_first = runs && !std::exchange(started_, true);
  // The scheduler takes this lock under its own.
  lock.unlock();
  if (!runs) return options_.notify();
  const Plan& plan = *pass->plan;
  scheduler_.Submit(
      options_.tenant, CostOf(plan, pass->samples),
      TaskFor(plan, std::make_shared<PassTask>(shared_from_this(), *pass),
              {.row_origin = options_.row_origin, .probes = is_first && plan.counts_steps()}));
}

absl::StatusOr<ReduceTask::Phase> ReduceTask::Inspect(
    absl::FunctionRef<void(Phase, uint64_t)> look) const {
  const std::scoped_lock lock(mutex_);
  if (!status_.ok()) return status_;
  look(phase_, meter_.reading());
  return phase_;
}

}  // namespace variate::server
