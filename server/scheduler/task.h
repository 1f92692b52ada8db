// All that the scheduler sees of a request.
#ifndef VARIATE_SERVER_SCHEDULER_TASK_H_
#define VARIATE_SERVER_SCHEDULER_TASK_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/backend.h"

namespace variate::server {

using Nanoseconds = std::chrono::duration<double, std::nano>;

// The estimated device time of `count` samples.
inline Nanoseconds CostOf(const Plan& plan, uint64_t count) {
  return Nanoseconds(plan.nanoseconds_per_slice() +
                     plan.nanoseconds_per_sample() * static_cast<double>(count));
}

// The samples that take about `time`.
inline uint64_t SamplesIn(const Plan& plan, Nanoseconds time) {
  const double samples = time.count() / plan.nanoseconds_per_sample();
  return samples < kMaxSliceSamples ? static_cast<uint64_t>(samples) : kMaxSliceSamples;
}

// What a task may take in one turn.
struct Quota {
  Nanoseconds time{};  // With none, it takes the smallest slice that it can.
  size_t slices = 0;   // At least 1.
};

// Work whose slices can all run now. A job that must wait, for a reader or for an earlier pass,
// submits its next task when it is ready. A task keeps alive all that its slices point to.
class Task {
 public:
  virtual ~Task() = default;

  // Appends the slices of one turn, and returns whether more are ready. Called under the
  // scheduler's lock, so it must be brief.
  virtual bool TakeSlices(const Quota& quota, std::vector<Slice>& slices) = 0;

  // Reports on the slices of one turn. Turns can end at once, on several threads, in any order.
  // After an error the slices' memory holds nothing of use, and the task is cancelled.
  virtual void OnDone(std::span<const Slice> slices, const absl::Status& status) = 0;

  // A program's time has no bound but the step budget, so its turn is a launch of its own, in the
  // long lane, and is charged as measured.
  virtual bool runs_program() const { return false; }

  // Whether a program's task that had no slice ready has one now, and takes turns again. Called
  // under the scheduler's lock, after each `OnDone`.
  virtual bool Resumes() { return false; }

  // No further turn is given. Turns that are running still end in `OnDone`.
  void Cancel() { cancelled_ = true; }
  virtual bool cancelled() const { return cancelled_; }

 private:
  friend class Scheduler;

  // Of its last launch. The scheduler's lock guards it.
  bool was_slow_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_TASK_H_
