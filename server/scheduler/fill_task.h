// Fills one buffer with values: a chunk of a large draw, or all the draws of a message.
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
#include "server/scheduler/task.h"

namespace variate::server {

class FillTask final : public Task {
 public:
  struct Work {
    // At least one. They point into `buffer` and at `plans`.
    std::vector<Slice> ranges;
    Lease buffer;
    std::vector<std::shared_ptr<const Plan>> plans;
  };

  // Called once, on a launch thread, with the outcome.
  using Notify = std::function<void(const absl::Status&)>;

  FillTask(Work work, Notify notify);

  const Lease& buffer() const { return work_.buffer; }

  // Absent until the buffer is full or a launch has failed.
  std::optional<absl::Status> outcome() const;

  bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) override;
  void OnDone(std::span<const Slice> slices, const absl::Status& status) override;

 private:
  Work work_;
  size_t next_range_ = 0;
  const Notify notify_;

  mutable std::mutex mutex_;
  uint64_t samples_left_ = 0;
  std::optional<absl::Status> outcome_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_FILL_TASK_H_
