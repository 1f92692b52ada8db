// Slices tasks and batches the slices into launches.
#ifndef VARIATE_SERVER_SCHEDULER_SCHEDULER_H_
#define VARIATE_SERVER_SCHEDULER_SCHEDULER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/backend.h"
#include "server/scheduler/fair_queue.h"
#include "server/scheduler/task.h"

namespace variate::server {

// The device time of one turn, and so about the longest that a small draw waits.
inline constexpr Nanoseconds kTurnTime = std::chrono::microseconds(500);

struct LaunchReport {
  size_t slices = 0;
  uint64_t samples = 0;
  Nanoseconds duration{};
  // For each task that had its first turn, the time since it was submitted.
  std::span<const Nanoseconds> queue_waits;
  absl::Status status;
};

struct SchedulerOptions {
  size_t max_launch_slices = 4096;
  // Called on a launch thread, before the tasks hear of the launch.
  std::function<void(const LaunchReport&)> on_launch = [](const LaunchReport&) {};
  std::function<std::chrono::steady_clock::time_point()> clock = std::chrono::steady_clock::now;
};

// There is no timer: a launch thread that is free takes what has queued.
class Scheduler {
 public:
  Scheduler(Backend& backend, SchedulerOptions options);
  // Waits for the running launches, and drops the queued tasks.
  ~Scheduler();

  // `job_cost` is that of the whole job that the task belongs to. Thread-safe.
  void Submit(std::string_view tenant, Nanoseconds job_cost, std::shared_ptr<Task> task);

 private:
  struct Turn {
    std::shared_ptr<Task> task;
    FairQueue::Account account;
    size_t first_slice = 0;
    size_t slice_count = 0;
    Nanoseconds cost{};
  };

  struct Launch {
    std::span<const Slice> SlicesOf(const Turn& turn) const {
      return std::span(slices).subspan(turn.first_slice, turn.slice_count);
    }

    std::vector<Turn> turns;
    std::vector<Slice> slices;
    std::vector<Nanoseconds> queue_waits;
    Nanoseconds cost{};
    // It then has one turn.
    bool runs_program = false;
    bool is_slow = false;
  };

  void Serve();
  // Waits for tasks and fills `launch`. False when it is time to stop.
  bool Gather(Launch& launch);
  void Linger(std::unique_lock<std::mutex>& lock);
  // Whether a task is next that may have a turn now.
  bool FindTurn();
  void EndSlowLaunch();
  void GiveTurn(FairQueue::Entry entry, Launch& launch);
  void Run(const Launch& launch);
  absl::Status Execute(std::span<const Slice> slices, std::span<const Nanoseconds> queue_waits);
  void Settle(const Launch& launch, Nanoseconds duration);
  void Resume(const Turn& turn);

  Backend& backend_;
  const SchedulerOptions options_;

  std::mutex mutex_;
  std::condition_variable work_;
  FairQueue queue_;
  // Programs whose last launch was slow leave one thread to the others, and wait here for theirs.
  std::vector<FairQueue::Entry> set_aside_;
  int slow_launches_ = 0;
  bool stopping_ = false;
  // Whether an idle thread is watching `submissions_`, and so needs no waking.
  bool lingering_ = false;
  std::atomic<uint64_t> submissions_ = 0;

  std::vector<std::jthread> threads_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_SCHEDULER_H_
