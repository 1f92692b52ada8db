// Runs another task's slices of a program, whose time nobody can know in advance.
#ifndef VARIATE_SERVER_SCHEDULER_PROGRAM_TASK_H_
#define VARIATE_SERVER_SCHEDULER_PROGRAM_TASK_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/scheduler/task.h"

namespace variate::server {

// A turn is one slice. A slice that a launch left unfinished goes before any new one, so no more
// are open than there are launch threads. The inner task hears only of finished slices, and of the
// fault with the lowest offset, whatever the timing.
class ProgramTask final : public Task {
 public:
  struct Options {
    // The offset at which `row` is 0.
    uint64_t row_origin = 0;
    // As in `Progress`.
    std::vector<std::byte*> arrays = {};
    // The first slice is as small as can be and runs alone, so that few lanes meet an endless loop.
    bool probes = false;
  };

  // The slices of `inner` must rise in offset.
  ProgramTask(std::shared_ptr<Task> inner, Options options);

  bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) override;
  void OnDone(std::span<const Slice> slices, const absl::Status& status) override;
  bool Resumes() override;
  bool runs_program() const override { return true; }
  bool cancelled() const override { return Task::cancelled() || inner_->cancelled(); }

 private:
  struct OpenSlice {
    Slice slice;
    Progress progress;
    bool running = false;
  };

  // These three need `mutex_`.
  OpenSlice* FindPaused();
  bool MayOpen() const;
  OpenSlice* Open(Nanoseconds time);

  const std::shared_ptr<Task> inner_;
  const Options options_;

  std::mutex mutex_;
  std::map<uint64_t, OpenSlice> open_;  // By offset.
  bool inner_has_more_ = true;
  bool probing_;
  bool queued_ = true;
  absl::Status fault_;
  std::optional<uint64_t> faulty_slice_;
};

// `task` itself, unless the plan `has_progress`. Cancelling `task` cancels the result.
std::shared_ptr<Task> TaskFor(const Plan& plan, std::shared_ptr<Task> task,
                              ProgramTask::Options options);

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_PROGRAM_TASK_H_
