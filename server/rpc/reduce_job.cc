#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/job/histogram.h"
#include "kernels/reduce/sweep_plan.h"
#include "server/rpc/array_fields.h"
#include "server/rpc/reduce_plans.h"
#include "server/rpc/reduce_work.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/reduce_task.h"

namespace variate::server {
namespace {

using Phase = ReduceTask::Phase;
using Response = v1::ReduceResponse;

// For the repeat of a request whose results went into arrays.
Response WholeResponse(const WriteAnswer& answer, uint64_t count,
                       const std::vector<double>& edges) {
  Response response;
  WriteAddress(answer.address, *response.mutable_address());
  response.set_dtype(static_cast<v1::Dtype>(answer.dtype));
  response.mutable_versions()->insert(answer.versions.begin(), answer.versions.end());
  response.set_completed(count);
  response.mutable_edges()->Assign(edges.begin(), edges.end());
  for (const ArrayInfo& array : answer.arrays) WriteArray(array, *response.add_arrays());
  return response;
}

class ReduceJob final : public StreamedJob<Response> {
 public:
  // `claim` is null unless the results go into arrays under a request id.
  ReduceJob(const Check& check, JobSource source, std::shared_ptr<ReduceWork> work,
            std::unique_ptr<WriteLedger::Claim> claim)
      : scheduler_(check.runtime.scheduler),
        tenant_(check.tenant),
        claim_(std::move(claim)),
        source_(std::move(source)),
        work_(std::move(work)) {}

  ~ReduceJob() override {
    if (task_) task_->Cancel();
  }

  void Start(const Address& address, std::function<void()> notify) override {
    address_ = address;
    task_ = std::make_shared<ReduceTask>(
        scheduler_, work_->Run({address, source_.first_row}),
        ReduceTask::Options{tenant_, address.offset - source_.first_row, work_, std::move(notify)});
    task_->Resume();
  }

  absl::StatusOr<Step> Next(Response& response) override {
    bool reports = false;
    ABSL_ASSIGN_OR_RETURN(const Phase phase, task_->Inspect([&](Phase now, uint64_t reported) {
      reports = now == Phase::kRunning && std::exchange(reported_, reported) != reported;
      if (!reports) return;
      response.set_completed(work_->completed());
      work_->WriteEstimates(response);
    }));
    if (phase == Phase::kRunning && !reports) return Step::kWait;
    WriteAddress(address_, *response.mutable_address());
    response.set_dtype(source_.dtype());
    if (std::exchange(is_first_, false)) {
      response.mutable_versions()->insert(source_.versions.begin(), source_.versions.end());
    }
    if (phase == Phase::kRunning) return Step::kMore;
    const bool all = work_->WriteResults(response, phase == Phase::kDone);
    response.set_completed(work_->completed());
    if (all && phase == Phase::kPaused) task_->Resume();
    if (!all || phase == Phase::kPaused) return Step::kMore;
    if (work_->draft) {
      const WriteAnswer answer = {.arrays = work_->draft->Publish(),
                                  .address = address_,
                                  .dtype = static_cast<Dtype>(source_.dtype()),
                                  .versions = source_.versions};
      if (claim_) claim_->Record(answer);
      for (const ArrayInfo& array : answer.arrays) WriteArray(array, *response.add_arrays());
    }
    return Step::kLast;
  }

  uint64_t completed() const override {
    uint64_t completed = 0;
    if (task_)
      task_->Inspect([&](Phase, uint64_t) { completed = work_->completed(); }).IgnoreError();
    return completed;
  }

 private:
  Scheduler& scheduler_;
  std::string tenant_;
  // It goes last, so that a repeat finds the memory free.
  std::unique_ptr<WriteLedger::Claim> claim_;
  JobSource source_;
  std::shared_ptr<ReduceWork> work_;

  Address address_;
  std::shared_ptr<ReduceTask> task_;
  std::optional<uint64_t> reported_;
  bool is_first_ = true;
};

// Each of the slices that can be open at once may keep its values between its launches.
size_t BytesOfOpenSlices(const Plan& plan, uint64_t count, int launches) {
  if (!plan.has_progress()) return 0;
  uint64_t samples = kTileSize;
  if (SweepInputOf(plan.job()) != nullptr) {
    samples = std::min(std::max(SamplesIn(plan, kTurnTime), kMaxSelectedLength),
                       kMaxSweepBytes / plan.sample_bytes());
  }
  return std::min<uint64_t>(count / std::max<uint64_t>(samples, 1) + 1, launches) *
         (SweepInputOf(plan.job()) != nullptr ? std::min(samples, count) : samples) *
         plan.sample_bytes();
}

}  // namespace

absl::StatusOr<CheckedJob<Response>> CheckJob(Check& check, const v1::ReduceRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  ABSL_RETURN_IF_ERROR(CheckCombination(request));
  CheckedJob<Response> checked;
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  WriteLedger::Turn turn;
  if (!request.into().empty()) {
    ABSL_RETURN_IF_ERROR(LeaveCallThread(check));
    ABSL_ASSIGN_OR_RETURN(turn, check.EnterLedger(checked.request_id));
  }
  if (turn.answer) {
    ABSL_ASSIGN_OR_RETURN(const StatisticsSink sink, ReadSink(request));
    checked.origin = turn.answer->address;
    checked.job = std::make_unique<RepeatedJob<Response>>(
        WholeResponse(*turn.answer, request.count(), Edges(sink)));
    return checked;
  }
  ABSL_ASSIGN_OR_RETURN(JobSource source, PlanReduce(check, request));
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<ReduceWork> work,
                        request.has_matrix_product() ? ProductWork(check, request, source)
                        : HasSegments(request)       ? SegmentWork(check, request, source)
                                                     : RangeWork(request, source));
  ABSL_RETURN_IF_ERROR(CheckHeld(work->held_bytes));
  checked.origin = source.origin;
  checked.held_bytes = source.OwnTableBytes() + work->held_bytes +
                       BytesOfOpenSlices(*source.plan, source.count,
                                         check.runtime.backend.info().concurrent_launches);
  checked.job =
      std::make_unique<ReduceJob>(check, std::move(source), std::move(work), std::move(turn.claim));
  return checked;
}

}  // namespace variate::server
