// Runs a reduction, a part each turn.
#ifndef VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_
#define VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/reduction.h"
#include "server/scheduler/progress_meter.h"
#include "server/scheduler/task.h"

namespace variate::server {

class ReduceTask final : public Task {
 public:
  struct Progress {
    uint64_t completed = 0;
    // At the end: one for each column.
    std::optional<std::vector<ReductionResult>> results;
  };

  // `notify` is called on a launch thread: ten times a second, and at the end. A reduction of no
  // samples has its result at once and must not be submitted.
  ReduceTask(std::shared_ptr<const Plan> plan, Reduction reduction, Address start, uint64_t count,
             std::function<void()> notify);

  uint64_t completed() const;
  // As of the last call of `notify`.
  absl::StatusOr<Progress> progress() const;

  bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) override;
  void OnDone(std::span<const Slice> slices, const absl::Status& status) override;

 private:
  const std::shared_ptr<const Plan> plan_;
  const Address start_;
  const uint64_t count_;
  const std::function<void()> notify_;

  mutable std::mutex mutex_;
  Reduction reduction_;
  absl::Status status_;
  std::deque<Partial> partials_;
  std::vector<Partial*> idle_partials_;
  ProgressMeter meter_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_
