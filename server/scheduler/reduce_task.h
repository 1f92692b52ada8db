// Runs the passes of a reduction, each as a task of its own.
#ifndef VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_
#define VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/reduce/passes.h"
#include "server/scheduler/progress_meter.h"
#include "server/scheduler/scheduler.h"

namespace variate::server {

// Thread-safe.
class ReduceTask final : public std::enable_shared_from_this<ReduceTask> {
 public:
  enum class Phase { kRunning, kPaused, kDone };

  struct Options {
    std::string tenant;
    // The offset at which a program's `row` is 0.
    uint64_t row_origin = 0;
    // All that the passes point to. A launch may still use it after the task has been cancelled.
    std::shared_ptr<const void> keeps = nullptr;
    // Called on any thread: ten times a second, at a pause, and at the end.
    std::function<void()> notify;
  };

  // It starts paused.
  ReduceTask(Scheduler& scheduler, Passes passes, Options options);

  // Requires a pause.
  void Resume();
  // No further turn is given.
  void Cancel() { cancelled_ = true; }

  // The passes stand still during `look`. It gets how often they have reported progress.
  absl::StatusOr<Phase> Inspect(absl::FunctionRef<void(Phase, uint64_t reports)> look) const;

 private:
  class PassTask;

  Scheduler& scheduler_;
  const Options options_;
  std::atomic<bool> cancelled_ = false;

  mutable std::mutex mutex_;
  Passes passes_;
  Phase phase_ = Phase::kPaused;
  bool started_ = false;
  absl::Status status_;
  ProgressMeter meter_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_REDUCE_TASK_H_
