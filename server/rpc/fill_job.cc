#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/arrays/shapes.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"
#include "server/rpc/job_source.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/fill_task.h"
#include "server/scheduler/program_task.h"

namespace variate::server {
namespace {

using Response = v1::FillArraysResponse;

Response LastResponse(const WriteAnswer& answer, uint64_t count) {
  Response response;
  WriteAddress(answer.address, *response.mutable_address());
  response.set_completed(count);
  for (const ArrayInfo& array : answer.arrays) WriteArray(array, *response.add_arrays());
  return response;
}

class FillJob final : public StreamedJob<Response> {
 public:
  // `claim` is null without a request id.
  FillJob(const Check& check, JobSource source, std::shared_ptr<ArrayStore::Draft> draft,
          std::unique_ptr<WriteLedger::Claim> claim)
      : scheduler_(check.runtime.scheduler),
        tenant_(check.tenant),
        claim_(std::move(claim)),
        source_(std::move(source)),
        draft_(std::move(draft)) {}

  ~FillJob() override {
    if (task_) task_->Cancel();
  }

  void Start(const Address& address, std::function<void()> notify) override {
    address_ = address;
    if (source_.count == 0) return;
    const Plan& plan = *source_.plan;
    std::vector<std::byte*> arrays(plan.fields().size());
    for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = draft_->bytes(i).data();
    const Slice range = {.plan = &plan,
                         .address = address,
                         .count = source_.count,
                         .values = plan.has_progress() ? nullptr : arrays.front()};
    // The task holds the draft: a launch may still be writing after this job has been cancelled.
    task_ = std::make_shared<FillTask>(
        FillTask::Work{.ranges = {range}, .buffer = nullptr, .plans = {source_.plan}},
        [notify, draft = draft_](const absl::Status&) { notify(); }, notify);
    scheduler_.Submit(
        tenant_, CostOf(plan, source_.count),
        TaskFor(plan, task_, {address.offset, std::move(arrays), plan.counts_steps()}));
  }

  absl::StatusOr<Step> Next(Response& response) override {
    if (const std::optional<absl::Status> outcome = task_ ? task_->outcome() : absl::OkStatus()) {
      ABSL_RETURN_IF_ERROR(*outcome);
      const WriteAnswer answer = {.arrays = draft_->Publish(), .address = address_};
      if (claim_) claim_->Record(answer);
      response = LastResponse(answer, source_.count);
      return Step::kLast;
    }
    const uint64_t progress = completed();
    if (std::exchange(reported_, progress) == progress) return Step::kWait;
    WriteAddress(address_, *response.mutable_address());
    response.set_completed(progress);
    return Step::kMore;
  }

  uint64_t completed() const override { return task_ ? task_->progress() : 0; }

 private:
  Scheduler& scheduler_;
  std::string tenant_;
  // It goes last, so that a repeat finds the memory free.
  std::unique_ptr<WriteLedger::Claim> claim_;
  JobSource source_;
  std::shared_ptr<ArrayStore::Draft> draft_;

  Address address_;
  std::shared_ptr<FillTask> task_;
  std::optional<uint64_t> reported_;
};

absl::StatusOr<std::vector<ArrayInfo>> ReadTargets(const v1::FillArraysRequest& request,
                                                   const Plan& plan, const Limits& limits) {
  const std::vector<Field>& fields = plan.fields();
  const bool by_default = request.names().empty() && !fields.front().name.empty();
  if (!by_default && request.names_size() != std::ssize(fields)) {
    return NotAllowed("the number of names", absl::StrCat(request.names_size()),
                      absl::StrCat("be that of the source's outputs, ", fields.size()));
  }
  std::vector<ArrayInfo> arrays;
  for (int i = 0; i < std::ssize(fields); ++i) {
    ArrayInfo array = {.name = by_default ? fields[i].name : request.names(i),
                       .dtype = fields[i].dtype,
                       .shape = {request.shape().begin(), request.shape().end()}};
    ABSL_RETURN_IF_ERROR(CheckName("names", array.name, limits));
    if (std::ranges::count(arrays, array.name, &ArrayInfo::name) > 0) {
      return NotAllowed("names", Quoted(array.name), "not come twice");
    }
    array.shape.insert(array.shape.end(), fields[i].shape.begin(), fields[i].shape.end());
    arrays.push_back(std::move(array));
  }
  return arrays;
}

}  // namespace

absl::StatusOr<CheckedJob<Response>> CheckJob(Check& check, const v1::FillArraysRequest& request) {
  Runtime& runtime = check.runtime;
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(request));
  ABSL_ASSIGN_OR_RETURN(const uint64_t count, CountElements(request.shape()));
  if (request.source().has_array()) {
    return NotAllowed("source.array", Quoted(request.source().array().name()),
                      "be absent in a fill, which takes a distribution or a program");
  }
  CheckedJob<Response> checked;
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  ABSL_ASSIGN_OR_RETURN(WriteLedger::Turn turn, check.EnterLedger(checked.request_id));
  if (turn.answer) {
    checked.origin = turn.answer->address;
    checked.job = std::make_unique<RepeatedJob<Response>>(LastResponse(*turn.answer, count));
    return checked;
  }
  ABSL_ASSIGN_OR_RETURN(JobSource source, ReadValuesSource(check, runtime.plans, request.source(),
                                                           request.origin(), count));
  if (source.first_row != 0) {
    return NotAllowed("row_origin", absl::StrCat(request.source().row_origin()),
                      "be the first sample's offset in a fill");
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<ArrayInfo> targets,
                        ReadTargets(request, *source.plan, runtime.limits));
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<ArrayStore::Draft> draft,
                        runtime.arrays.Begin(check.tenant, std::move(targets)));
  checked.origin = source.origin;
  checked.held_bytes = source.OwnTableBytes();
  checked.job =
      std::make_unique<FillJob>(check, std::move(source), std::move(draft), std::move(turn.claim));
  return checked;
}

uint64_t CountOf(const v1::FillArraysRequest& request) {
  return CountElements(request.shape()).value_or(0);
}

}  // namespace variate::server
