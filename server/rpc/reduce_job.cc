#include <string>
#include <utility>
#include <vector>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/rpc/job_source.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/program_task.h"
#include "server/scheduler/reduce_task.h"

namespace variate::server {
namespace {

// The counts of the whole and of a running part, and the edges and counts of the response.
constexpr size_t kBytesPerBin = 4 * sizeof(uint64_t);
// A column's summaries, in the trees of the whole and of the running parts.
constexpr size_t kBytesPerColumn = 4096;

// A response takes results until it has this size. One result is smaller than 2 MiB.
constexpr size_t kResponseBytes = size_t{1} << 20;

// Such as "path[3]". Empty unless the source is a program.
std::string NameOfColumn(const Plan& plan, size_t column) {
  auto field = plan.fields().begin();
  for (; column >= field->numbers(); ++field) column -= field->numbers();
  std::string name = field->name;
  size_t stride = field->numbers();
  for (const uint32_t size : field->shape) {
    stride /= size;
    absl::StrAppend(&name, "[", column / stride % size, "]");
  }
  return name;
}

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
  ReduceJob(const Check& check, JobSource source, Reduction reduction)
      : scheduler_(check.runtime.scheduler),
        tenant_(check.tenant),
        source_(std::move(source)),
        reduction_(std::move(reduction)) {}

  ~ReduceJob() override {
    if (task_) task_->Cancel();
  }

  void Start(const Address& address, std::function<void()> notify) override {
    address_ = address;
    task_ = std::make_shared<ReduceTask>(source_.plan, std::move(reduction_), address,
                                         source_.count, std::move(notify));
    if (source_.count == 0) return;
    const Plan& plan = *source_.plan;
    scheduler_.Submit(
        tenant_, CostOf(plan, source_.count),
        TaskFor(plan, task_,
                {.row_origin = address.offset - source_.first_row, .probes = plan.counts_steps()}));
  }

  absl::StatusOr<Step> Next(v1::ReduceResponse& response) override {
    if (!progress_.results) {
      const uint64_t reported = progress_.completed;
      ABSL_ASSIGN_OR_RETURN(progress_, task_->progress());
      if (!is_first_ && !progress_.results && progress_.completed == reported) return Step::kWait;
    }
    WriteAddress(address_, *response.mutable_address());
    response.set_dtype(source_.dtype());
    response.set_completed(progress_.completed);
    if (std::exchange(is_first_, false)) {
      response.mutable_versions()->insert(source_.versions.begin(), source_.versions.end());
    }
    return progress_.results ? WriteResults(*progress_.results, response) : Step::kMore;
  }

  uint64_t completed() const override { return task_ ? task_->completed() : 0; }

 private:
  Step WriteResults(const std::vector<ReductionResult>& results, v1::ReduceResponse& response) {
    const Plan& plan = *source_.plan;
    for (size_t bytes = 0; bytes < kResponseBytes && sent_ < results.size(); ++sent_) {
      v1::ReduceResult& out = *response.add_results();
      out.set_name(NameOfColumn(plan, sent_));
      WriteResult(std::get<StatisticsSink>(plan.job().sink), results[sent_], out);
      bytes += out.ByteSizeLong();
    }
    return sent_ == results.size() ? Step::kLast : Step::kMore;
  }

  Scheduler& scheduler_;
  std::string tenant_;
  JobSource source_;
  Reduction reduction_;

  Address address_;
  std::shared_ptr<ReduceTask> task_;
  ReduceTask::Progress progress_;
  bool is_first_ = true;
  size_t sent_ = 0;
};

}  // namespace

absl::StatusOr<CheckedJob<v1::ReduceResponse>> CheckJob(Check& check,
                                                        const v1::ReduceRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  ABSL_ASSIGN_OR_RETURN(JobSource source, ReadReductionSource(check, request));
  ABSL_ASSIGN_OR_RETURN(Reduction reduction, Reduction::Create(*source.plan, request.count()));
  CheckedJob<v1::ReduceResponse> checked;
  checked.origin = source.origin;
  checked.held_bytes =
      source.plan->columns() * (kBytesPerColumn + kBytesPerBin * request.even_bins().count());
  if (source.plan->runs_program()) {
    // Each of the slices that can be open at once may keep a tile of values between its launches.
    const uint64_t tiles = std::min<uint64_t>(request.count() / kTileSize + 1,
                                              check.runtime.backend.info().concurrent_launches);
    checked.held_bytes += tiles * kTileSize * source.plan->sample_bytes();
  }
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  checked.job = std::make_unique<ReduceJob>(check, std::move(source), std::move(reduction));
  return checked;
}

}  // namespace variate::server
