// The jobs of a model: sampling its posterior, and evaluating its density.
#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/mcmc/density.h"
#include "kernels/mcmc/run.h"
#include "kernels/program/contained.h"
#include "server/errors.h"
#include "server/rpc/mcmc_fields.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/progress_meter.h"
#include "server/scheduler/waiting_runner.h"
#include "variate/v1/mcmc.pb.h"

namespace variate::server {
namespace {

// A response takes results until it has this size.
constexpr size_t kResponseBytes = size_t{1} << 20;
// What a job's thread counts as.
constexpr size_t kThreadBytes = size_t{8} << 20;

// Work that leads many launches in turn. It has a thread of its own, which mostly waits for them,
// so that a long run keeps no other from starting.
template <typename Result>
class Leader {
 public:
  Leader(Runtime& runtime, std::string tenant, std::shared_ptr<WaitingRunner> runner)
      : workers_(runtime.workers), tenant_(std::move(tenant)), runner_(std::move(runner)) {}

  // The thread may be amid some milliseconds of arithmetic, so a worker waits for it.
  ~Leader() {
    runner_->Cancel();
    workers_.Run(WorkerPool::kBrief, tenant_, [thread = std::move(thread_)] {});
  }

  void Start(absl::AnyInvocable<absl::StatusOr<Result>()> work,
             const std::function<void()>& notify) {
    runner_->OnReport([state = state_, notify, meter = ProgressMeter()](double progress) mutable {
      const auto completed = static_cast<uint64_t>(progress * kPosteriorProgress);
      if (completed <= state->completed || !meter.Update(completed)) return;
      state->completed = completed;
      notify();
    });
    thread_ =
        std::jthread([state = state_, runner = runner_, notify, work = std::move(work)]() mutable {
          state->result = work();
          // Whoever learns the result finds the device's memory free.
          work = nullptr;
          state->completed = kPosteriorProgress;
          notify();
        });
  }

  uint64_t completed() const { return state_->completed; }
  // Null until the work has ended.
  const absl::StatusOr<Result>* result() const {
    return completed() == kPosteriorProgress ? &state_->result : nullptr;
  }

 private:
  struct State {
    std::atomic<uint64_t> completed = 0;
    absl::StatusOr<Result> result;
  };

  WorkerPool& workers_;
  const std::string tenant_;
  const std::shared_ptr<WaitingRunner> runner_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
  std::jthread thread_;
};

class PosteriorJob final : public StreamedJob<v1::SamplePosteriorResponse> {
 public:
  PosteriorJob(const Check& check, std::shared_ptr<WaitingRunner> runner, mcmc::Run run,
               mcmc::Settings settings, Versions versions)
      : leader_(check.runtime, check.tenant, std::move(runner)),
        fields_(run.fields()),
        run_(std::move(run)),
        settings_(std::move(settings)),
        versions_(std::move(versions)) {}

  void Start(const Address& address, std::function<void()> notify) override {
    address_ = address;
    leader_.Start([run = std::move(run_), address]() mutable { return run.Sample(address); },
                  notify);
  }

  absl::StatusOr<Step> Next(v1::SamplePosteriorResponse& response) override {
    const absl::StatusOr<mcmc::Posterior>* result = leader_.result();
    const uint64_t completed = leader_.completed();
    if (!is_first_ && result == nullptr && completed == reported_) return Step::kWait;
    WriteAddress(address_, *response.mutable_address());
    response.set_completed(reported_ = completed);
    if (std::exchange(is_first_, false)) {
      for (const Field& field : fields_) WriteField(field, *response.add_fields());
      response.mutable_versions()->insert(versions_.begin(), versions_.end());
      return Step::kMore;
    }
    if (result == nullptr) return Step::kMore;
    ABSL_RETURN_IF_ERROR(result->status());
    return WriteResults(**result, response);
  }

  uint64_t completed() const override { return leader_.completed(); }

 private:
  Step WriteResults(const mcmc::Posterior& posterior, v1::SamplePosteriorResponse& response) {
    if (marginals_ == 0) WriteDiagnostics(settings_, posterior, *response.mutable_diagnostics());
    for (size_t bytes = 0; marginals_ < posterior.marginals.size(); ++marginals_) {
      if (bytes >= kResponseBytes) return Step::kMore;
      WriteMarginal(posterior.marginals[marginals_], *response.add_marginals());
      bytes += response.marginals().rbegin()->ByteSizeLong();
    }
    const std::string_view draws(reinterpret_cast<const char*>(posterior.returned.data()),
                                 posterior.returned.size() * sizeof(double));
    response.set_draws(draws.substr(draw_bytes_, kResponseBytes));
    draw_bytes_ += response.draws().size();
    return draw_bytes_ == draws.size() ? Step::kLast : Step::kMore;
  }

  Leader<mcmc::Posterior> leader_;
  const std::vector<Field> fields_;
  mcmc::Run run_;
  const mcmc::Settings settings_;
  const Versions versions_;

  Address address_;
  bool is_first_ = true;
  uint64_t reported_ = 0;
  size_t marginals_ = 0;
  size_t draw_bytes_ = 0;
};

class DensityJob final : public StreamedJob<v1::EvaluateDensityResponse> {
 public:
  DensityJob(const Check& check, const std::shared_ptr<WaitingRunner>& runner,
             mcmc::Evaluation evaluation)
      : leader_(check.runtime, check.tenant, runner),
        runner_(*runner),
        width_(evaluation.runs.plan ? evaluation.runs.plan->columns() : 0),
        unknowns_(evaluation.unknowns),
        evaluation_(std::move(evaluation)) {}

  void Start(const Address&, std::function<void()> notify) override {
    leader_.Start(
        [&runner = runner_, evaluation = std::move(evaluation_)] { return evaluation.Run(runner); },
        notify);
  }

  absl::StatusOr<Step> Next(v1::EvaluateDensityResponse& response) override {
    const absl::StatusOr<std::vector<double>>* result = leader_.result();
    if (result == nullptr) return Step::kWait;
    ABSL_RETURN_IF_ERROR(result->status());
    for (const Field& field : std::exchange(unknowns_, {})) {
      WriteField(field, *response.add_fields());
    }
    const std::span<const double> numbers = **result;
    for (const size_t end = sent_ + kResponseBytes / sizeof(double); sent_ < numbers.size();
         sent_ += width_) {
      if (sent_ >= end) return Step::kMore;
      const std::span point = numbers.subspan(sent_, width_);
      response.add_log_densities(point[0]);
      response.mutable_gradients()->Add(point.begin() + 1, point.end());
    }
    return Step::kLast;
  }

  uint64_t completed() const override { return leader_.completed(); }

 private:
  Leader<std::vector<double>> leader_;
  mcmc::Runner& runner_;
  const size_t width_;
  std::vector<Field> unknowns_;
  mcmc::Evaluation evaluation_;
  size_t sent_ = 0;
};

std::shared_ptr<WaitingRunner> RunnerFor(const Check& check) {
  Runtime& runtime = check.runtime;
  return std::make_shared<WaitingRunner>(
      WaitingRunner::Parts{runtime.backend, runtime.scheduler, runtime.arrays, runtime.buffers,
                           check.tenant, runtime.limits.program_steps});
}

auto Compiled(const auto& prepare) -> decltype(prepare()) {
  auto prepared = program::Contained(prepare);
  if (!absl::IsInvalidArgument(prepared.status())) return prepared;
  return WithReason(prepared.status(), "PROGRAM_INVALID");
}

}  // namespace

absl::StatusOr<CheckedJob<v1::SamplePosteriorResponse>> CheckJob(
    Check& check, const v1::SamplePosteriorRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  CheckedJob<v1::SamplePosteriorResponse> checked;
  ABSL_ASSIGN_OR_RETURN(mcmc::Settings settings, ReadSettings(request));
  ABSL_ASSIGN_OR_RETURN(checked.origin, ReadOrigin(request.origin(), 1, check.runtime.limits));
  if (const Engine engine = check.EngineOf({}, request.origin()); engine != Engine::kPhilox) {
    return NotAllowed("engine", v1::Engine_Name(static_cast<v1::Engine>(engine)),
                      "be Philox for MCMC");
  }
  if (!check.may_compile) return check.Defer(Check::Wait::kCompiler);
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  Versions versions;
  ABSL_ASSIGN_OR_RETURN(const mcmc::ModelSource model, ReadModel(check, request.model(), versions));
  std::shared_ptr<WaitingRunner> runner = RunnerFor(check);
  ABSL_RETURN_IF_ERROR(runner->Reserve());
  ABSL_ASSIGN_OR_RETURN(mcmc::Run run,
                        Compiled([&] { return mcmc::Run::Prepare(*runner, model, settings); }));
  // One run alone must leave the tenant room for its other requests.
  checked.held_bytes =
      std::min<size_t>(kThreadBytes + run.host_bytes(),
                       check.runtime.limits.queued_requests / 2 * Admission::kBytesPerRequest);
  checked.job = std::make_unique<PosteriorJob>(check, std::move(runner), std::move(run),
                                               std::move(settings), std::move(versions));
  return checked;
}

absl::StatusOr<CheckedJob<v1::EvaluateDensityResponse>> CheckJob(
    Check& check, const v1::EvaluateDensityRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  if (!check.may_compile) return check.Defer(Check::Wait::kCompiler);
  Versions versions;
  ABSL_ASSIGN_OR_RETURN(const mcmc::ModelSource model, ReadModel(check, request.model(), versions));
  std::shared_ptr<WaitingRunner> runner = RunnerFor(check);
  ABSL_RETURN_IF_ERROR(runner->Reserve());
  const std::span<const double> points(request.points().data(), request.points().size());
  ABSL_ASSIGN_OR_RETURN(mcmc::Evaluation evaluation, Compiled([&] {
                          return PrepareEvaluation(*runner, model, points, request.gradient());
                        }));
  CheckedJob<v1::EvaluateDensityResponse> checked;
  checked.held_bytes = kThreadBytes + 4 * points.size_bytes();
  checked.job = std::make_unique<DensityJob>(check, runner, std::move(evaluation));
  return checked;
}

}  // namespace variate::server
