#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/rpc/job_source.h"
#include "server/rpc/plans.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/download.h"
#include "server/scheduler/parted_download.h"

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
  const Field& first = source.plan->fields().front();
  if (first.name.empty() && first.shape.empty()) return;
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

class PartedSample final : public StreamedJob<v1::SampleResponse> {
 public:
  static absl::StatusOr<std::unique_ptr<PartedSample>> Make(Check& check, JobSource source,
                                                            uint64_t count) {
    ABSL_ASSIGN_OR_RETURN(
        const Array array,
        check.runtime.arrays.Scratch(check.tenant, source.plan->dtype(), {source.plan->columns()}),
        _.SetPrepend() << "a sample above 1 MiB is made as an array: ");
    ABSL_ASSIGN_OR_RETURN(auto room,
                          check.runtime.backend.Prepare({ArraySource{array}, ValuesSink()}));
    auto job = std::make_unique<PartedSample>(check, std::move(source), std::move(room), count);
    ABSL_RETURN_IF_ERROR(job->download_.Prepare());
    return job;
  }

  PartedSample(Check& check, JobSource source, std::shared_ptr<const Plan> room, uint64_t count)
      : download_(check.runtime.scheduler, check.runtime.buffers, check.tenant, source.plan,
                  std::move(room), count),
        source_(std::move(source)),
        count_(count) {}

  void Start(const Address& address, std::function<void()> notify) override {
    download_.Start(address, std::move(notify));
  }

  absl::StatusOr<Step> Next(v1::SampleResponse& response) override {
    const uint64_t before = download_.delivered();
    ABSL_ASSIGN_OR_RETURN(const std::optional<PartedDownload::Part> part, download_.Next());
    if (!part) return Step::kWait;
    WriteChunk(source_, part->address, AsCord(part->values, part->values->size()), response);
    response.set_count(download_.delivered() - before);
    response.set_first_byte(part->first_byte);
    if (before == 0 && part->first_byte == 0) WriteFirstChunkExtras(source_, response);
    return download_.delivered() == count_ ? Step::kLast : Step::kMore;
  }

  uint64_t completed() const override { return download_.delivered(); }

 private:
  PartedDownload download_;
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
  const bool plans_inline =
      IsPlain(request.source()) &&
      (count == 0 || (count <= kInlineSamples && !request.origin().has_stream()));
  ABSL_ASSIGN_OR_RETURN(JobSource source,
                        ReadValuesSource(check, plans_inline ? runtime.inline_plans : runtime.plans,
                                         request.source(), request.origin(), request.count()));
  CheckedJob<v1::SampleResponse> checked;
  checked.origin = source.origin;
  checked.held_bytes = source.OwnTableBytes();
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  if (plans_inline || count == 0) {
    checked.job = std::make_unique<InlineSample>(runtime, std::move(source), count);
  } else if (source.plan->sample_bytes() > Download::kChunkBytes) {
    ABSL_ASSIGN_OR_RETURN(checked.job, PartedSample::Make(check, std::move(source), count));
  } else {
    auto job = std::make_unique<ChunkedSample>(runtime, check.tenant, std::move(source), count);
    ABSL_RETURN_IF_ERROR(job->Prepare());
    checked.job = std::move(job);
  }
  return checked;
}

}  // namespace variate::server
