#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <utility>

namespace variate::server {
namespace {

// What a slice costs apart from its samples.
constexpr Nanoseconds kSliceCost{20};

// How far a launch's measured time may correct its estimate. A thread that the system paused must
// not put the draws that it carried far behind.
constexpr double kMaxCorrection = 8;

// A launch of a program takes this long only if single runs do.
constexpr Nanoseconds kSlowLaunch = std::chrono::milliseconds(50);

FairQueue::Lane LaneOf(Nanoseconds job_cost) {
  if (job_cost <= kTurnTime / 8) return FairQueue::kTiny;
  return job_cost <= kTurnTime * 8 ? FairQueue::kShort : FairQueue::kLong;
}

}  // namespace

Scheduler::Scheduler(Backend& backend, SchedulerOptions options)
    : backend_(backend), options_(std::move(options)) {
  for (int i = 0; i < backend.info().concurrent_launches; ++i) {
    threads_.emplace_back([this] { Serve(); });
  }
}

Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  work_.notify_all();
}

void Scheduler::Submit(std::string_view tenant, Nanoseconds job_cost, std::shared_ptr<Task> task) {
  const auto now = options_.clock();
  const FairQueue::Lane lane = task->runs_program() ? FairQueue::kLong : LaneOf(job_cost);
  std::unique_lock lock(mutex_);
  const bool wakes = queue_.empty() && !lingering_;
  queue_.Push({std::move(task), queue_.AccountOf(tenant, lane), now});
  lock.unlock();
  ++submissions_;
  // A thread that leaves tasks in the queue wakes the next one.
  if (wakes) work_.notify_one();
}

void Scheduler::Serve() {
  Launch launch;
  while (Gather(launch)) {
    if (!launch.slices.empty()) Run(launch);
    if (launch.is_slow) EndSlowLaunch();
    launch.turns.clear();
    launch.slices.clear();
    launch.queue_waits.clear();
    launch.cost = {};
  }
}

bool Scheduler::Gather(Launch& launch) {
  std::unique_lock lock(mutex_);
  if (queue_.empty() && !lingering_ && backend_.info().backend != "cpu") Linger(lock);
  work_.wait(lock, [this] { return stopping_ || FindTurn(); });
  if (stopping_) return false;
  // A launch ends as a whole, so a long job's turn never joins that of a smaller job.
  bool holds_small_job = false;
  launch.runs_program = queue_.Peek().task->runs_program();
  launch.is_slow = queue_.Peek().task->was_slow_;
  slow_launches_ += launch.is_slow ? 1 : 0;
  if (launch.runs_program) GiveTurn(queue_.Pop(), launch);
  while (!launch.runs_program && !queue_.empty() && launch.cost < kTurnTime / 2 &&
         launch.slices.size() < options_.max_launch_slices) {
    const FairQueue::Entry& next = queue_.Peek();
    const bool is_long = next.account.lane == FairQueue::kLong;
    if (next.task->runs_program() || (is_long && holds_small_job)) break;
    holds_small_job |= !is_long;
    GiveTurn(queue_.Pop(), launch);
  }
  if (!queue_.empty()) work_.notify_one();
  return true;
}

// Waking a thread can take three times as long as a launch. So one stays awake for a turn's time,
// unless the CPUs are the device.
void Scheduler::Linger(std::unique_lock<std::mutex>& lock) {
  const uint64_t seen = submissions_;
  const auto end = std::chrono::steady_clock::now() + kTurnTime;
  lingering_ = true;
  lock.unlock();
  while (submissions_ == seen && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  lock.lock();
  lingering_ = false;
}

bool Scheduler::FindTurn() {
  const bool is_full = slow_launches_ >= std::max(backend_.info().concurrent_launches - 1, 1);
  while (is_full && !queue_.empty() && queue_.Peek().task->was_slow_) {
    set_aside_.push_back(queue_.Pop());
  }
  return !queue_.empty();
}

// This thread looks at the queue next, so it wakes no other.
void Scheduler::EndSlowLaunch() {
  const std::scoped_lock lock(mutex_);
  --slow_launches_;
  for (FairQueue::Entry& entry : std::exchange(set_aside_, {})) queue_.Push(std::move(entry));
}

void Scheduler::GiveTurn(FairQueue::Entry entry, Launch& launch) {
  // A cancelled task gets an empty turn, so that it is destroyed outside the lock.
  Turn& turn = launch.turns.emplace_back(entry.task, entry.account, launch.slices.size());
  if (entry.task->cancelled()) return;
  if (const auto submitted = std::exchange(entry.submitted, std::nullopt)) {
    launch.queue_waits.emplace_back(options_.clock() - *submitted);
  }
  const bool has_more = entry.task->TakeSlices(
      {.time = kTurnTime, .slices = options_.max_launch_slices - turn.first_slice}, launch.slices);
  turn.slice_count = launch.slices.size() - turn.first_slice;
  for (const Slice& slice : launch.SlicesOf(turn)) {
    turn.cost += kSliceCost + CostOf(*slice.plan, slice.count);
  }
  launch.cost += turn.cost;
  FairQueue::Charge(turn.account, turn.cost);
  if (has_more) queue_.Push(std::move(entry));
}

void Scheduler::Run(const Launch& launch) {
  const auto start = options_.clock();
  const absl::Status shared = Execute(launch.slices, launch.queue_waits);
  Settle(launch, options_.clock() - start);
  for (const Turn& turn : launch.turns) {
    if (turn.slice_count == 0) continue;
    // Slices are pure, so a failure that one task may have caused is narrowed down by running each
    // alone.
    const bool retry =
        !shared.ok() && !absl::IsUnavailable(shared) && turn.slice_count < launch.slices.size();
    const absl::Status status = retry ? Execute(launch.SlicesOf(turn), {}) : shared;
    if (!status.ok()) turn.task->Cancel();
    turn.task->OnDone(launch.SlicesOf(turn), status);
  }
  if (launch.runs_program) Resume(launch.turns.front());
}

// This thread looks at the queue next, so it wakes no other.
void Scheduler::Resume(const Turn& turn) {
  const std::scoped_lock lock(mutex_);
  if (!turn.task->cancelled() && turn.task->Resumes()) {
    queue_.Push({turn.task, turn.account, std::nullopt});
  }
}

absl::Status Scheduler::Execute(std::span<const Slice> slices,
                                std::span<const Nanoseconds> queue_waits) {
  const auto start = options_.clock();
  LaunchReport report = {
      .slices = slices.size(), .queue_waits = queue_waits, .status = backend_.Launch(slices)};
  report.duration = options_.clock() - start;
  for (const Slice& slice : slices) {
    if (slice.progress == nullptr || slice.progress->done == slice.count) {
      report.samples += slice.count;
    }
  }
  options_.on_launch(report);
  return report.status;
}

void Scheduler::Settle(const Launch& launch, Nanoseconds duration) {
  double correction = duration / launch.cost;
  if (!launch.runs_program) correction = std::clamp(correction, 1 / kMaxCorrection, kMaxCorrection);
  const std::scoped_lock lock(mutex_);
  if (launch.runs_program) launch.turns.front().task->was_slow_ = duration > kSlowLaunch;
  for (const Turn& turn : launch.turns) {
    FairQueue::Charge(turn.account, turn.cost * (correction - 1));
  }
}

}  // namespace variate::server
