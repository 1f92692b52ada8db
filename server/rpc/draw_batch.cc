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

// A launch and its two changes of thread take longer than this on the CPU.
bool IsBrief(const v1::DrawRequest& request, PlanCache& inline_plans) {
  constexpr uint64_t kMostSamples = 32'768;
  constexpr Nanoseconds kMostTime{50'000};
  const v1::Draw& draw = request.draws(0);
  if (draw.count() > kMostSamples || request.sources_size() != 1 || !IsPlain(request.sources(0))) {
    return false;
  }
  const auto plan = PlanValues(inline_plans, request.sources(0), Engine::kPhilox, Effort::kBrief);
  return plan.ok() && CostOf(**plan, draw.count()) <= kMostTime;
}

// Draws on streams that share a commit go on to share a launch.
bool IsInline(const v1::DrawRequest& request, Runtime& runtime) {
  uint64_t samples = 0;
  bool uses_streams = false;
  for (const v1::Draw& draw : request.draws()) {
    // Starting another engine takes as long as many samples.
    if (draw.origin().address().engine() > v1::ENGINE_PHILOX) return false;
    samples += draw.count();
    if (samples > kInlineSamples &&
        (request.draws_size() > 1 || !IsBrief(request, runtime.inline_plans))) {
      return false;
    }
    uses_streams |= draw.origin().has_stream();
  }
  return !uses_streams || runtime.streams.idle();
}

void WriteFailure(const absl::Status& status, v1::Failure& failure) {
  failure.set_code(status.raw_code());
  failure.set_message(status.message());
  failure.set_reason(ReasonOf(status));
}

}  // namespace

DrawBatch::DrawBatch(Runtime& runtime)
    : runtime_(runtime), request_(google::protobuf::Arena::Create<v1::DrawRequest>(&arena_)) {}

absl::StatusOr<Message> DrawBatch::Check(const std::string& tenant, Effort effort) {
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
  if (sources_.empty()) is_inline_ = IsInline(*request_, runtime_);
  if (sources_.empty())
    sources_ = std::vector<Source>(request_->sources().begin(), request_->sources().end());
  draws_.clear();
  buffer_bytes_ = 0;
  Message message = {.tenant = tenant, .operations = {}, .request_id = *std::move(request_id)};
  if (!is_inline_) message.operations.reserve(request_->draws_size());
  draws_.reserve(request_->draws_size());
  for (const v1::Draw& asked : request_->draws()) {
    Draw& draw = draws_.emplace_back();
    draw.status = CheckDraw(asked, draw, message, effort);
    // A fault that may pass fails the whole message, so that a repeat asks the same of the streams.
    if (!fault_.ok()) return std::exchange(fault_, absl::OkStatus());
  }
  ABSL_ASSIGN_OR_RETURN(buffer_,
                        runtime_.buffers.Take(tenant, buffer_bytes_, BufferPool::Need::kVital));
  return message;
}

absl::Status DrawBatch::Source::Allows(Engine engine) {
  if (engine == Engine::kPhilox) return absl::OkStatus();
  std::optional<absl::Status>& verdict = verdicts_[static_cast<int>(engine) - 1];
  if (!verdict) verdict = CheckEngine(message, engine);
  return *verdict;
}

absl::Status DrawBatch::PlanDraw(Draw& draw, Effort effort) {
  const v1::Source& source = draw.source->message;
  std::optional<PlanOrRefusal>& known =
      draw.source->plans[static_cast<int>(draw.address.engine) - 1];
  if (!known) {
    if (!IsPlain(source)) {
      return NotAllowed("source", KindOf(source),
                        "be a distribution in Draw, of single numbers and without arrays, or go to "
                        "Sample");
    }
    PlanOrRefusal plan = PlanValues(is_inline_ ? runtime_.inline_plans : runtime_.plans, source,
                                    draw.address.engine, effort);
    if (!plan.ok() && !absl::IsInvalidArgument(plan.status())) return fault_ = plan.status();
    if (plan.ok()) table_bytes_ += plans_.emplace_back(*plan)->table_bytes();
    known = std::move(plan);
  }
  if (known->ok()) draw.plan = known->value().get();
  return known->status();
}

absl::Status DrawBatch::CheckDraw(const v1::Draw& asked, Draw& draw, Message& message,
                                  Effort effort) {
  if (!asked.unknown_fields().empty()) return RefuseOwnUnknownFields(asked);
  if (asked.source_index() >= sources_.size()) {
    return NotAllowed("source_index", absl::StrCat(asked.source_index()),
                      absl::StrCat("be below the number of sources, ", sources_.size()));
  }
  ABSL_ASSIGN_OR_RETURN(Origin origin, ReadOrigin(asked.origin(), asked.count(), runtime_.limits));
  if (const Address* address = std::get_if<Address>(&origin)) draw.address = *address;
  draw.source = &sources_[asked.source_index()];
  ABSL_RETURN_IF_ERROR(PlanDraw(draw, effort));
  const size_t bytes = Aligned(asked.count() * draw.plan->sample_bytes());
  if (buffer_bytes_ + bytes > kMaxDrawBytesPerMessage) {
    return WithReason(NotAllowed("count", absl::StrCat(asked.count()),
                                 absl::StrCat("keep the message's values within ",
                                              kMaxDrawBytesPerMessage, " bytes, or go to Sample")),
                      "RESPONSE_TOO_LARGE");
  }
  buffer_bytes_ += bytes;
  draw.count = asked.count();
  if (Operation* operation = std::get_if<Operation>(&origin)) {
    draw.awaits_stream = true;
    SetEngineCheck(*operation, *draw.source);
    message.operations.push_back(std::move(*operation));
  }
  return absl::OkStatus();
}

std::optional<absl::Status> DrawBatch::Generate(std::vector<Outcome> outcomes,
                                                FillTask::Notify done) {
  auto outcome = outcomes.begin();
  bool planned = true;
  for (Draw& draw : draws_) {
    if (!draw.awaits_stream) continue;
    if (outcome->ok()) draw.address = (*outcome)->next;
    planned &= draw.address.engine == Engine::kPhilox;
    draw.status = std::move(*outcome++).status();
  }
  if (planned) return Launch(std::move(done));
  PlanAndLaunchLater(WorkerPool::kBrief, std::move(done));
  return std::nullopt;
}

// `done` holds the batch.
void DrawBatch::PlanAndLaunchLater(WorkerPool::Lane lane, FillTask::Notify done) {
  runtime_.workers.Run(lane, tenant_, [this, lane, done = std::move(done)] {
    const Effort effort = lane == WorkerPool::kSlow ? Effort::kAny : Effort::kBrief;
    for (Draw& draw : draws_) {
      if (!draw.status.ok()) continue;
      const absl::Status status = PlanDraw(draw, effort);
      if (absl::IsDeadlineExceeded(status) && effort == Effort::kBrief) {
        return PlanAndLaunchLater(WorkerPool::kSlow, done);
      }
      if (!status.ok()) return done(status);
    }
    if (const std::optional<absl::Status> status = Launch(done)) done(*status);
  });
}

std::optional<absl::Status> DrawBatch::Launch(FillTask::Notify done) {
  FillTask::Work work = {.ranges = LayOut(), .buffer = buffer_, .plans = {}};
  if (is_inline_ || work.ranges.empty()) return runtime_.LaunchInline(work.ranges);
  work.plans = plans_;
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
