#include <algorithm>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/rpc/plans.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/reduce_task.h"

namespace variate::server {
namespace {

// The counts of the whole and of a running part, and the edges and counts of the response.
constexpr size_t kBytesPerBin = 4 * sizeof(uint64_t);

void WriteResult(const StatisticsSink& sink, const ReductionResult& result, v1::ReduceResult& out) {
  for (size_t i = 0; i < sink.statistics.size(); ++i) {
    v1::StatisticValue& value = *out.add_statistics();
    value.set_statistic(static_cast<v1::Statistic>(sink.statistics[i]));
    std::visit(absl::Overload([&](double real) { value.set_real(real); },
                              [&](absl::int128 exact) { value.set_integer(absl::StrCat(exact)); }),
               result.statistics[i]);
  }
  if (const std::optional<HistogramResult>& found = result.histogram) {
    v1::Histogram& histogram = *out.mutable_histogram();
    histogram.mutable_edges()->Assign(found->edges.begin(), found->edges.end());
    histogram.mutable_counts()->Assign(found->counts.begin(), found->counts.end());
    histogram.set_below(found->below);
    histogram.set_above(found->above);
    histogram.set_nan(found->nan);
  }
}

class ReduceJob final : public StreamedJob<v1::ReduceResponse> {
 public:
  ReduceJob(Scheduler& scheduler, std::string tenant, std::shared_ptr<const Plan> plan,
            Reduction reduction, uint64_t count)
      : scheduler_(scheduler),
        tenant_(std::move(tenant)),
        plan_(std::move(plan)),
        reduction_(std::move(reduction)),
        count_(count) {}

  ~ReduceJob() override {
    if (task_) task_->Cancel();
  }

  void Start(const Address& address, std::function<void()> notify) override {
    address_ = address;
    task_ = std::make_shared<ReduceTask>(plan_, std::move(reduction_), address, count_,
                                         std::move(notify));
    if (count_ > 0) scheduler_.Submit(tenant_, CostOf(*plan_, count_), task_);
  }

  absl::StatusOr<Step> Next(v1::ReduceResponse& response) override {
    ABSL_ASSIGN_OR_RETURN(const ReduceTask::Progress progress, task_->progress());
    if (!progress.results && reported_ == progress.completed) return Step::kWait;
    reported_ = progress.completed;
    WriteAddress(address_, *response.mutable_address());
    response.set_dtype(static_cast<v1::Dtype>(plan_->dtype()));
    response.set_completed(progress.completed);
    if (!progress.results) return Step::kMore;
    WriteResult(std::get<StatisticsSink>(plan_->job().sink), progress.results->front(),
                *response.add_results());
    return Step::kLast;
  }

  uint64_t completed() const override { return task_ ? task_->completed() : 0; }

 private:
  Scheduler& scheduler_;
  std::string tenant_;
  std::shared_ptr<const Plan> plan_;
  Reduction reduction_;
  uint64_t count_;

  Address address_;
  std::shared_ptr<ReduceTask> task_;
  std::optional<uint64_t> reported_;
};

}  // namespace

absl::StatusOr<CheckedJob<v1::ReduceResponse>> CheckJob(Runtime& runtime, const std::string& tenant,
                                                        const v1::ReduceRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan, PlanReduction(runtime.plans, request));
  ABSL_ASSIGN_OR_RETURN(Reduction reduction, Reduction::Create(*plan, request.count()));
  CheckedJob<v1::ReduceResponse> checked;
  ABSL_ASSIGN_OR_RETURN(checked.origin,
                        ReadOrigin(request.origin(), request.count(), runtime.limits));
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  checked.job = std::make_unique<ReduceJob>(runtime.scheduler, tenant, std::move(plan),
                                            std::move(reduction), request.count());
  return checked;
}

size_t HeldBytes(const v1::ReduceRequest& request) {
  return request.ByteSizeLong() +
         kBytesPerBin * std::min(request.even_bins().count(), kMaxHistogramBins);
}

}  // namespace variate::server
