// Carries the call of a job: check, reserve, then write responses as they become ready.
#ifndef VARIATE_SERVER_RPC_JOB_CALL_H_
#define VARIATE_SERVER_RPC_JOB_CALL_H_

#include <grpcpp/support/server_callback.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "server/errors.h"
#include "server/rpc/plans.h"
#include "server/rpc/streamed_job.h"
#include "server/rpc/visit.h"
#include "variate/v1/server.pb.h"

namespace variate::server {

// gRPC's context and request, and its right to start operations, end with `Finish`. Other threads
// can hold the call for longer, so each of them looks at `finished_` first.
template <typename Request, typename Response>
class JobCall final : public grpc::ServerWriteReactor<Response>,
                      public RunningJob,
                      public EngineCheck,
                      public std::enable_shared_from_this<JobCall<Request, Response>> {
 public:
  static grpc::ServerWriteReactor<Response>* Begin(Runtime& runtime,
                                                   grpc::CallbackServerContext& context,
                                                   const Request& request) {
    const auto call = std::make_shared<JobCall>(runtime, context, request);
    const std::scoped_lock lock(call->mutex_);
    call->self_ = call;
    if (const absl::Status status = call->Open(); !status.ok()) call->End(status);
    return call.get();
  }

  JobCall(Runtime& runtime, grpc::CallbackServerContext& context, const Request& request)
      : runtime_(runtime),
        context_(context),
        request_(request),
        visit_(runtime, Request::descriptor()->name()) {}

  bool Describe(v1::Job& job) override {
    const std::scoped_lock lock(mutex_);
    if (finished_) return false;
    job.set_kind(kFills ? "fill" : kHasModel ? "mcmc" : absl::AsciiStrToLower(visit_.method()));
    job.set_source(kHasModel ? "model" : KindOf(AskedSource()));
    job.set_stream_id(Shortened(AskedOrigin().stream().id(), runtime_.limits.stream_id_bytes));
    job.set_count(CountOf(request_));
    job.set_completed(job_ ? job_->completed() : 0);
    job.set_age_seconds(visit_.age().count());
    return true;
  }

  bool Abort(const absl::Status& reason) override {
    const std::scoped_lock lock(mutex_);
    if (finished_) return false;
    // A status would queue behind a write that the client may never read.
    if (writing_) {
      // The write may still end well, and the job must not go on then.
      refusal_ = reason;
      context_.TryCancel();
    } else {
      End(reason);
    }
    return true;
  }

  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(mutex_);
    writing_ = false;
    response_.Clear();
    if (ok && !context_.IsCancelled()) {
      Pump();
    } else {
      End(Abandoned(context_));
    }
  }

  void OnCancel() override {
    const std::scoped_lock lock(mutex_);
    if (!finished_ && !writing_) End(Abandoned(context_));
  }

  void OnDone() override { self_.reset(); }

  // The store calls it while the job waits for its range, when nothing else touches the engines.
  absl::Status Allows(Engine engine) override {
    stream_engine_ = engine;
    if (engine == planned_engine_) return absl::OkStatus();
    return WithReason(absl::AbortedError("the job has to be planned anew"), kNotPlanned);
  }

 private:
  static constexpr bool kFills = std::is_same_v<Request, v1::FillArraysRequest>;
  static constexpr bool kHasModel = requires(Request request) { request.model(); };

  // Each is empty for a kind of request that has none.
  const v1::Source& AskedSource() const {
    if constexpr (!kHasModel) return request_.source();
    return v1::Source::default_instance();
  }
  const v1::Origin& AskedOrigin() const {
    if constexpr (requires { request_.origin(); }) return request_.origin();
    return v1::Origin::default_instance();
  }

  absl::Status Open() {
    ABSL_RETURN_IF_ERROR(visit_.Admit(context_, request_.ByteSizeLong()));
    job_id_ = runtime_.jobs.Add(visit_.tenant(), self_);
    const v1::Source& source = AskedSource();
    if (!kFills && (IsBuiltIn(source) || runtime_.programs.IsReady(source.program().text()))) {
      Check check = {.runtime = runtime_, .tenant = visit_.tenant()};
      absl::StatusOr<CheckedJob<Response>> checked = CheckJob(check, request_);
      if (check.wait == Check::Wait::kNone) return Accept(check, std::move(checked));
    }
    copy_ = request_;
    CheckLater(WorkerPool::kBrief);
    return absl::OkStatus();
  }

  // The queue holds the call, and so its admission, which bounds the queue.
  void CheckLater(WorkerPool::Lane lane) {
    runtime_.workers.Run(lane, visit_.tenant(),
                         [self = this->shared_from_this(), lane] { self->CheckOnWorker(lane); });
  }

  // The lock is free meanwhile, so that the job can be listed and cancelled.
  void CheckOnWorker(WorkerPool::Lane lane) {
    if (const std::scoped_lock lock(mutex_); finished_) return;
    Check check = {
        .runtime = runtime_,
        .tenant = visit_.tenant(),
        .may_compile = lane == WorkerPool::kSlow,
        .again = [self = this->shared_from_this()] { self->CheckLater(WorkerPool::kBrief); },
        .stream_engine = stream_engine_};
    absl::StatusOr<CheckedJob<Response>> checked = CheckJob(check, *copy_);
    if (check.wait == Check::Wait::kCompiler) CheckLater(WorkerPool::kSlow);
    if (check.wait != Check::Wait::kNone) return;
    const std::scoped_lock lock(mutex_);
    if (finished_) return;
    if (const absl::Status status = Accept(check, std::move(checked)); !status.ok()) End(status);
  }

  absl::Status Accept(const Check& check, absl::StatusOr<CheckedJob<Response>> outcome) {
    ABSL_ASSIGN_OR_RETURN(CheckedJob<Response> checked, std::move(outcome));
    ABSL_RETURN_IF_ERROR(visit_.AlsoHolds(checked.held_bytes));
    job_ = std::move(checked.job);
    if (const Address* address = std::get_if<Address>(&checked.origin)) {
      Start(*address);
      Pump();
    } else {
      planned_engine_ = check.EngineOf(AskedSource(), AskedOrigin());
      Operation operation = std::get<Operation>(std::move(checked.origin));
      SetEngineCheck(operation, *this);
      runtime_.streams.Apply(
          {visit_.tenant(), {std::move(operation)}, std::move(checked.request_id)},
          [self = self_](const Answer& answer) { self->OnReserved(answer); });
    }
    return absl::OkStatus();
  }

  // On the thread that committed. The jobs of one commit are queued together, and so share
  // launches.
  void OnReserved(const Answer& answer) {
    const Outcome outcome = OnlyOutcome(answer);
    const std::scoped_lock lock(mutex_);
    if (finished_) return;
    // A repeat gets its first range without a check.
    if (outcome.ok()) stream_engine_ = outcome->next.engine;
    if (outcome.ok() ? stream_engine_ != planned_engine_
                     : ReasonOf(outcome.status()) == kNotPlanned) {
      job_.reset();
      if (!copy_) copy_ = request_;
      return CheckLater(WorkerPool::kBrief);
    }
    if (outcome.ok()) Start(outcome->next);
    refusal_ = outcome.status();
    PumpLater(runtime_, self_);
  }

  void Start(const Address& address) {
    job_->Start(address,
                [&runtime = runtime_, call = this->weak_from_this()] { PumpLater(runtime, call); });
  }

  static void PumpLater(Runtime& runtime, const std::weak_ptr<JobCall>& weak) {
    runtime.replies.Run([weak] {
      if (const std::shared_ptr<JobCall> call = weak.lock()) {
        const std::scoped_lock lock(call->mutex_);
        call->Pump();
      }
    });
  }

  void Pump() {
    if (finished_ || writing_) return;
    const absl::StatusOr<Step> step = refusal_.ok() ? job_->Next(response_) : refusal_;
    if (!step.ok()) {
      End(step.status());
    } else if (*step == Step::kLast) {
      this->StartWriteAndFinish(&response_, {}, Close(absl::OkStatus()));
    } else if (*step == Step::kMore) {
      writing_ = true;
      this->StartWrite(&response_);
    }
  }

  void End(const absl::Status& status) { this->Finish(Close(status)); }

  grpc::Status Close(const absl::Status& status) {
    finished_ = true;
    if (job_id_ != 0) runtime_.jobs.Remove(visit_.tenant(), job_id_);
    job_.reset();
    return visit_.Conclude(status);
  }

  Runtime& runtime_;
  grpc::CallbackServerContext& context_;
  const Request& request_;
  Visit visit_;
  std::optional<Request> copy_;    // For workers, which may read it after `Finish`.
  std::shared_ptr<JobCall> self_;  // gRPC's share, until `OnDone`.

  std::mutex mutex_;
  std::unique_ptr<StreamedJob<Response>> job_;
  Engine planned_engine_ = Engine::kPhilox;
  std::optional<Engine> stream_engine_;
  uint64_t job_id_ = 0;
  absl::Status refusal_;
  Response response_;
  bool writing_ = false;
  bool finished_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_JOB_CALL_H_
