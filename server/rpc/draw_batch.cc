#include "server/rpc/draw_batch.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/rpc/fields.h"
#include "server/rpc/plans.h"

namespace variate::server {
namespace {

constexpr size_t kDrawAlignment = 16;

size_t Aligned(size_t bytes) {
  return (bytes + kDrawAlignment - 1) / kDrawAlignment * kDrawAlignment;
}

// Draws on streams that share a commit go on to share a launch.
bool IsInline(const v1::DrawRequest& request, StreamPool& streams) {
  uint64_t samples = 0;
  bool uses_streams = false;
  for (const v1::Draw& draw : request.draws()) {
    samples += draw.count();
    if (samples > kInlineSamples) return false;
    uses_streams |= draw.origin().has_stream();
  }
  return !uses_streams || streams.idle();
}

void WriteFailure(const absl::Status& status, v1::Failure& failure) {
  failure.set_code(status.raw_code());
  failure.set_message(status.message());
  failure.set_reason(ReasonOf(status));
}

}  // namespace

DrawBatch::DrawBatch(Runtime& runtime)
    : runtime_(runtime), request_(google::protobuf::Arena::Create<v1::DrawRequest>(&arena_)) {}

absl::StatusOr<Message> DrawBatch::Check(const std::string& tenant) {
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(*request_));
  if (const int size = std::max(request_->draws_size(), request_->sources_size());
      size > kMaxDrawsPerMessage) {
    return NotAllowed("the number of draws or sources", absl::StrCat(size),
                      absl::StrCat("be at most ", kMaxDrawsPerMessage));
  }
  // A repeat may come on a new call, under another tag.
  const uint64_t tag = request_->tag();
  request_->clear_tag();
  absl::StatusOr<std::optional<RequestId>> request_id = RequestIdOf(*request_);
  request_->set_tag(tag);
  ABSL_RETURN_IF_ERROR(request_id.status());

  tenant_ = tenant;
  is_inline_ = IsInline(*request_, runtime_.streams);
  ABSL_RETURN_IF_ERROR(PlanSources());
  Message message = {.tenant = tenant, .operations = {}, .request_id = *std::move(request_id)};
  if (!is_inline_) message.operations.reserve(request_->draws_size());
  draws_.reserve(request_->draws_size());
  for (const v1::Draw& asked : request_->draws()) {
    Draw& draw = draws_.emplace_back();
    draw.status = CheckDraw(asked, draw, message);
  }
  ABSL_ASSIGN_OR_RETURN(buffer_,
                        runtime_.buffers.Take(tenant, buffer_bytes_, BufferPool::Need::kVital));
  return message;
}

absl::Status DrawBatch::PlanSources() {
  for (const v1::Source& source : request_->sources()) {
    if (!IsBuiltIn(source)) {
      plans_.emplace_back(
          NotAllowed("source", KindOf(source), "be a distribution in Draw, or go to Sample"));
      continue;
    }
    const auto& plan = plans_.emplace_back(
        PlanValues(is_inline_ ? runtime_.inline_plans : runtime_.plans, source));
    if (plan.ok()) table_bytes_ += (*plan)->table_bytes();
    // A fault that may pass fails the whole message, so that a repeat asks the same of the streams.
    if (!plan.ok() && !absl::IsInvalidArgument(plan.status())) return plan.status();
  }
  return absl::OkStatus();
}

absl::Status DrawBatch::CheckDraw(const v1::Draw& asked, Draw& draw, Message& message) {
  if (!asked.unknown_fields().empty()) return RefuseOwnUnknownFields(asked);
  if (asked.source_index() >= plans_.size()) {
    return NotAllowed("source_index", absl::StrCat(asked.source_index()),
                      absl::StrCat("be below the number of sources, ", plans_.size()));
  }
  const auto& plan = plans_[asked.source_index()];
  if (!plan.ok()) return plan.status();
  const size_t bytes = Aligned(asked.count() * (*plan)->sample_bytes());
  if (buffer_bytes_ + bytes > kMaxDrawBytesPerMessage) {
    return WithReason(NotAllowed("count", absl::StrCat(asked.count()),
                                 absl::StrCat("keep the message's values within ",
                                              kMaxDrawBytesPerMessage, " bytes, or go to Sample")),
                      "RESPONSE_TOO_LARGE");
  }
  ABSL_ASSIGN_OR_RETURN(Origin origin, ReadOrigin(asked.origin(), asked.count(), runtime_.limits));
  buffer_bytes_ += bytes;
  draw.plan = plan->get();
  draw.count = asked.count();
  if (Operation* operation = std::get_if<Operation>(&origin)) {
    draw.awaits_stream = true;
    message.operations.push_back(std::move(*operation));
  } else {
    draw.address = std::get<Address>(origin);
  }
  return absl::OkStatus();
}

std::optional<absl::Status> DrawBatch::Generate(std::vector<Outcome> outcomes,
                                                FillTask::Notify done) {
  auto outcome = outcomes.begin();
  for (Draw& draw : draws_) {
    if (!draw.awaits_stream) continue;
    if (outcome->ok()) draw.address = (*outcome)->next;
    draw.status = std::move(*outcome++).status();
  }
  FillTask::Work work = {.ranges = LayOut(), .buffer = buffer_, .plans = {}};
  if (is_inline_ || work.ranges.empty()) return runtime_.LaunchInline(work.ranges);
  for (const auto& plan : plans_) {
    if (plan.ok()) work.plans.push_back(*plan);
  }
  Nanoseconds cost{};
  for (const Slice& range : work.ranges) cost += CostOf(*range.plan, range.count);
  runtime_.scheduler.Submit(tenant_, cost,
                            std::make_shared<FillTask>(std::move(work), std::move(done)));
  return std::nullopt;
}

// Leaves no byte unwritten: the buffer may hold another tenant's values.
std::vector<Slice> DrawBatch::LayOut() {
  std::vector<Slice> ranges;
  ranges.reserve(draws_.size());
  for (Draw& draw : draws_) {
    if (!draw.status.ok()) continue;
    draw.values_start = values_bytes_;
    if (draw.count == 0) continue;
    std::byte* values = buffer_->data() + values_bytes_;
    const size_t bytes = draw.count * draw.plan->sample_bytes();
    std::fill(values + bytes, values + Aligned(bytes), std::byte{0});
    values_bytes_ += Aligned(bytes);
    ranges.push_back(
        {.plan = draw.plan, .address = draw.address, .count = draw.count, .values = values});
  }
  return ranges;
}

const v1::DrawResponse& DrawBatch::Respond(const absl::Status& status) {
  v1::DrawResponse& response = *google::protobuf::Arena::Create<v1::DrawResponse>(&arena_);
  response.set_tag(request_->tag());
  if (!status.ok()) {
    WriteFailure(status, *response.mutable_failure());
    return response;
  }
  response.mutable_results()->Reserve(request_->draws_size());
  for (const Draw& draw : draws_) {
    v1::DrawResult& result = *response.add_results();
    if (!draw.status.ok()) {
      WriteFailure(draw.status, *result.mutable_failure());
      continue;
    }
    WriteAddress(draw.address, *result.mutable_address());
    result.set_dtype(static_cast<v1::Dtype>(draw.plan->dtype()));
    result.set_values_start(draw.values_start);
  }
  response.set_values(AsCord(std::move(buffer_), values_bytes_));
  return response;
}

}  // namespace variate::server
