// Fills memory with values: a chunk of a large draw, all the draws of a message, or arrays.
#ifndef VARIATE_SERVER_SCHEDULER_FILL_TASK_H_
#define VARIATE_SERVER_SCHEDULER_FILL_TASK_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/scheduler/buffer_pool.h"
#include "server/scheduler/progress_meter.h"
#include "server/scheduler/task.h"

namespace variate::server {

class FillTask final : public Task {
 public:
  struct Work {
    // At least one. They point at `plans`, and into `buffer` or memory that `notify` holds.
    std::vector<Slice> ranges;
    Lease buffer;
    std::vector<std::shared_ptr<const Plan>> plans;
  };

  // Called once, on a launch thread, with the outcome.
  using Notify = std::function<void(const absl::Status&)>;

  // `on_progress` is called on a launch thread, ten times a second.
  FillTask(Work work, Notify notify, std::function<void()> on_progress = nullptr);

  const Lease& buffer() const { return work_.buffer; }

  // Absent until the buffer is full or a launch has failed.
  std::optional<absl::Status> outcome() const;
  // The samples made, as of the last call of `on_progress`.
  uint64_t progress() const;

  bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) override;
  void OnDone(std::span<const Slice> slices, const absl::Status& status) override;

 private:
  Work work_;
  size_t next_range_ = 0;
  uint64_t samples_ = 0;
  const Notify notify_;
  const std::function<void()> on_progress_;

  mutable std::mutex mutex_;
  uint64_t completed_ = 0;
  ProgressMeter meter_;
  std::optional<absl::Status> outcome_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_FILL_TASK_H_
