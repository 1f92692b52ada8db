#include "server/scheduler/waiting_runner.h"

#include <algorithm>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "kernels/reduce/range_reduction.h"
#include "server/scheduler/fill_task.h"
#include "server/scheduler/program_task.h"
#include "server/scheduler/reduce_task.h"

namespace variate::server {
namespace {

absl::Status Cancelled() { return absl::CancelledError("the run was cancelled"); }

}  // namespace

void WaitingRunner::Bell::Ring() {
  const std::scoped_lock lock(mutex);
  rung.notify_all();
}

absl::Status WaitingRunner::Reserve() {
  ABSL_ASSIGN_OR_RETURN(buffer_, parts_.buffers.Take(parts_.tenant, BufferPool::kMaxBufferBytes,
                                                     BufferPool::Need::kVital));
  return absl::OkStatus();
}

void WaitingRunner::Cancel() {
  bell_->cancelled = true;
  bell_->Ring();
}

absl::Status WaitingRunner::Await(absl::FunctionRef<bool()> is_done) {
  std::unique_lock lock(bell_->mutex);
  bell_->rung.wait(lock, [&] { return bell_->cancelled || is_done(); });
  return bell_->cancelled ? Cancelled() : absl::OkStatus();
}

absl::Status WaitingRunner::Report(double progress) {
  if (bell_->cancelled) return Cancelled();
  report_(progress);
  return absl::OkStatus();
}

absl::StatusOr<Array> WaitingRunner::Allocate(Dtype dtype, std::vector<uint64_t> shape) {
  return parts_.arrays.Scratch(parts_.tenant, dtype, std::move(shape));
}

absl::Status WaitingRunner::Make(const mcmc::Runs& runs, Lease buffer, std::vector<Array> arrays) {
  ProgramTask::Options options = {.row_origin = runs.address.offset - runs.first_row};
  for (const Array& array : arrays) options.arrays.push_back(array.buffer->bytes().data());
  const Slice range = {runs.plan.get(), runs.address, runs.count,
                       buffer ? buffer->data() : nullptr};
  const auto task = std::make_shared<FillTask>(
      FillTask::Work{{range}, std::move(buffer), {runs.plan}},
      [bell = bell_, kept = std::move(arrays)](const absl::Status&) { bell->Ring(); });
  const absl::Cleanup cancel = [&] { task->Cancel(); };
  parts_.scheduler.Submit(parts_.tenant, CostOf(*runs.plan, runs.count),
                          TaskFor(*runs.plan, task, std::move(options)));
  ABSL_RETURN_IF_ERROR(Await([&] { return task->outcome().has_value(); }));
  return *task->outcome();
}

absl::Status WaitingRunner::Fill(const mcmc::Runs& runs, std::vector<Array> arrays) {
  return Make(runs, nullptr, std::move(arrays));
}

absl::Status WaitingRunner::Read(const mcmc::Runs& runs, std::span<std::byte> to) {
  const size_t sample_bytes = runs.plan->sample_bytes();
  const uint64_t most = std::min<uint64_t>(runs.count, BufferPool::kMaxBufferBytes / sample_bytes);
  for (uint64_t done = 0; done < runs.count; done += most) {
    const mcmc::Runs part = {runs.plan, Advance(runs.address, done),
                             std::min(most, runs.count - done), runs.first_row + done};
    ABSL_RETURN_IF_ERROR(Make(part, buffer_, {}));
    std::copy_n(buffer_->data(), part.count * sample_bytes, &to[done * sample_bytes]);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ReductionResult>> WaitingRunner::Reduce(const mcmc::Runs& runs) {
  struct Work {
    std::shared_ptr<const Plan> plan;
    RangeReduction reduction;
  };
  const auto work =
      std::make_shared<Work>(runs.plan, RangeReduction(*runs.plan, {.samples = runs.count}, {}));
  const auto task = std::make_shared<ReduceTask>(
      parts_.scheduler, work->reduction.Run({runs.address, runs.first_row}),
      ReduceTask::Options{parts_.tenant, runs.address.offset - runs.first_row, work,
                          [bell = bell_] { bell->Ring(); }});
  const absl::Cleanup cancel = [&] { task->Cancel(); };
  task->Resume();
  absl::StatusOr<ReduceTask::Phase> phase;
  ABSL_RETURN_IF_ERROR(Await([&] {
    phase = task->Inspect([](ReduceTask::Phase, uint64_t) {});
    return !phase.ok() || *phase == ReduceTask::Phase::kDone;
  }));
  ABSL_RETURN_IF_ERROR(phase.status());
  return work->reduction.results();
}

}  // namespace variate::server
