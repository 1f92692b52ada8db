#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/rpc/job_source.h"
#include "server/rpc/plans.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/download.h"

namespace variate::server {
namespace {

void WriteChunk(const JobSource& source, const Address& address, const absl::Cord& values,
                v1::SampleResponse& response) {
  WriteAddress(address, *response.mutable_address());
  response.set_dtype(source.dtype());
  response.set_count(values.size() / source.plan->sample_bytes());
  response.set_values(values);
}

void WriteFirstChunkExtras(const JobSource& source, v1::SampleResponse& response) {
  response.mutable_versions()->insert(source.versions.begin(), source.versions.end());
  if (!source.plan->runs_program()) return;
  for (const Field& field : source.plan->fields()) WriteField(field, *response.add_fields());
}

// One chunk, made by the calling thread: a few samples of a distribution, or none of any source.
class InlineSample final : public StreamedJob<v1::SampleResponse> {
 public:
  InlineSample(Runtime& runtime, JobSource source, uint64_t count)
      : runtime_(runtime), source_(std::move(source)), count_(count) {}

  void Start(const Address& address, std::function<void()> /*notify*/) override {
    address_ = address;
  }

  absl::StatusOr<Step> Next(v1::SampleResponse& response) override {
    alignas(64) std::byte values[kInlineSamples * sizeof(double)];
    if (count_ > 0) {
      const Slice slice = {
          .plan = source_.plan.get(), .address = address_, .count = count_, .values = values};
      ABSL_RETURN_IF_ERROR(runtime_.LaunchInline({&slice, 1}));
    }
    const std::string_view bytes(reinterpret_cast<const char*>(values),
                                 count_ * source_.plan->sample_bytes());
    WriteChunk(source_, address_, absl::Cord(bytes), response);
    WriteFirstChunkExtras(source_, response);
    return Step::kLast;
  }

  uint64_t completed() const override { return 0; }

 private:
  Runtime& runtime_;
  JobSource source_;
  uint64_t count_;
  Address address_;
};

class ChunkedSample final : public StreamedJob<v1::SampleResponse> {
 public:
  ChunkedSample(Runtime& runtime, const std::string& tenant, JobSource source, uint64_t count)
      : download_(runtime.scheduler, runtime.buffers, tenant, source.plan, count),
        source_(std::move(source)),
        count_(count) {}

  absl::Status Prepare() { return download_.Prepare(); }

  void Start(const Address& address, std::function<void()> notify) override {
    download_.Start(address, std::move(notify), source_.first_row);
  }

  absl::StatusOr<Step> Next(v1::SampleResponse& response) override {
    const bool is_first = download_.delivered() == 0;
    ABSL_ASSIGN_OR_RETURN(const std::optional<Download::Chunk> chunk, download_.Next());
    if (!chunk) return Step::kWait;
    WriteChunk(source_, chunk->address, AsCord(chunk->values, chunk->values->size()), response);
    if (is_first) WriteFirstChunkExtras(source_, response);
    return download_.delivered() == count_ ? Step::kLast : Step::kMore;
  }

  uint64_t completed() const override { return download_.delivered(); }

 private:
  Download download_;
  JobSource source_;
  uint64_t count_;
};

}  // namespace

absl::StatusOr<CheckedJob<v1::SampleResponse>> CheckJob(Check& check,
                                                        const v1::SampleRequest& request) {
  Runtime& runtime = check.runtime;
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(request));
  const uint64_t count =
      request.has_send_count() ? std::min(request.send_count(), request.count()) : request.count();
  const bool is_inline = count == 0 || (count <= kInlineSamples && IsBuiltIn(request.source()) &&
                                        !request.origin().has_stream());
  ABSL_ASSIGN_OR_RETURN(JobSource source,
                        ReadValuesSource(check, is_inline ? runtime.inline_plans : runtime.plans,
                                         request.source(), request.origin(), request.count()));
  CheckedJob<v1::SampleResponse> checked;
  checked.origin = source.origin;
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  if (is_inline) {
    checked.job = std::make_unique<InlineSample>(runtime, std::move(source), count);
  } else {
    auto job = std::make_unique<ChunkedSample>(runtime, check.tenant, std::move(source), count);
    ABSL_RETURN_IF_ERROR(job->Prepare());
    checked.job = std::move(job);
  }
  return checked;
}

}  // namespace variate::server
