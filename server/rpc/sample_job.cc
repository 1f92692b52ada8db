#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/rpc/plans.h"
#include "server/rpc/streamed_job.h"
#include "server/scheduler/download.h"

namespace variate::server {
namespace {

void WriteChunk(const Address& address, Dtype dtype, const absl::Cord& values,
                v1::SampleResponse& response) {
  WriteAddress(address, *response.mutable_address());
  response.set_dtype(static_cast<v1::Dtype>(dtype));
  response.set_count(values.size() / SizeOf(dtype));
  response.set_values(values);
}

// One chunk, which may be empty, made by the calling thread.
class InlineSample final : public StreamedJob<v1::SampleResponse> {
 public:
  InlineSample(Runtime& runtime, std::shared_ptr<const Plan> plan, uint64_t count)
      : runtime_(runtime), plan_(std::move(plan)), count_(count) {}

  void Start(const Address& address, std::function<void()> /*notify*/) override {
    address_ = address;
  }

  absl::StatusOr<Step> Next(v1::SampleResponse& response) override {
    alignas(64) std::byte values[kInlineSamples * sizeof(double)];
    if (count_ > 0) {
      const Slice slice = {
          .plan = plan_.get(), .address = address_, .count = count_, .values = values};
      ABSL_RETURN_IF_ERROR(runtime_.LaunchInline({&slice, 1}));
    }
    const std::string_view bytes(reinterpret_cast<const char*>(values),
                                 count_ * plan_->sample_bytes());
    WriteChunk(address_, plan_->dtype(), absl::Cord(bytes), response);
    return Step::kLast;
  }

  uint64_t completed() const override { return 0; }

 private:
  Runtime& runtime_;
  std::shared_ptr<const Plan> plan_;
  uint64_t count_;
  Address address_;
};

class ChunkedSample final : public StreamedJob<v1::SampleResponse> {
 public:
  ChunkedSample(Runtime& runtime, const std::string& tenant,
                const std::shared_ptr<const Plan>& plan, uint64_t count)
      : download_(runtime.scheduler, runtime.buffers, tenant, plan, count),
        dtype_(plan->dtype()),
        count_(count) {}

  absl::Status Prepare() { return download_.Prepare(); }

  void Start(const Address& address, std::function<void()> notify) override {
    download_.Start(address, std::move(notify));
  }

  absl::StatusOr<Step> Next(v1::SampleResponse& response) override {
    ABSL_ASSIGN_OR_RETURN(const std::optional<Download::Chunk> chunk, download_.Next());
    if (!chunk) return Step::kWait;
    WriteChunk(chunk->address, dtype_, AsCord(chunk->values, chunk->values->size()), response);
    return download_.delivered() == count_ ? Step::kLast : Step::kMore;
  }

  uint64_t completed() const override { return download_.delivered(); }

 private:
  Download download_;
  Dtype dtype_;
  uint64_t count_;
};

}  // namespace

absl::StatusOr<CheckedJob<v1::SampleResponse>> CheckJob(Runtime& runtime, const std::string& tenant,
                                                        const v1::SampleRequest& request) {
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(request));
  const uint64_t count =
      request.has_send_count() ? std::min(request.send_count(), request.count()) : request.count();
  const bool is_inline = count == 0 || (count <= kInlineSamples && !request.origin().has_stream());
  ABSL_ASSIGN_OR_RETURN(
      std::shared_ptr<const Plan> plan,
      PlanValues(is_inline ? runtime.inline_plans : runtime.plans, request.source()));
  CheckedJob<v1::SampleResponse> checked;
  ABSL_ASSIGN_OR_RETURN(checked.origin,
                        ReadOrigin(request.origin(), request.count(), runtime.limits));
  ABSL_ASSIGN_OR_RETURN(checked.request_id, RequestIdOf(request));
  if (is_inline) {
    checked.job = std::make_unique<InlineSample>(runtime, std::move(plan), count);
  } else {
    auto job = std::make_unique<ChunkedSample>(runtime, tenant, plan, count);
    ABSL_RETURN_IF_ERROR(job->Prepare());
    checked.job = std::move(job);
  }
  return checked;
}

size_t HeldBytes(const v1::SampleRequest& request) { return request.ByteSizeLong(); }

}  // namespace variate::server
