#include "server/rpc/draw_call.h"

#include <grpcpp/impl/proto_utils.h>

#include <utility>

#include "absl/log/absl_check.h"

namespace variate::server {
namespace {

// Enough to keep the store, the device and the socket busy at the same time.
constexpr size_t kMaxOpenMessages = 256;
constexpr size_t kMaxOpenBytes = size_t{32} << 20;

}  // namespace

DrawCall* DrawCall::Begin(Runtime& runtime, grpc::CallbackServerContext& context) {
  const auto call = std::make_shared<DrawCall>(runtime, context);
  std::unique_lock lock(call->mutex_);
  call->self_ = call;
  Visit visit(runtime, v1::DrawRequest::descriptor()->name());
  if (const absl::Status status = visit.Identify(context); status.ok()) {
    call->tenant_ = visit.tenant();
  } else {
    visit.Record(status);
    call->ending_ = status;
  }
  call->Advance(std::move(lock));
  return call.get();
}

void DrawCall::OnReadDone(bool ok) {
  // Nothing else touches `reading_` while it is set.
  const ExchangePtr exchange = reading_;
  const absl::Status status = ok ? Receive(*exchange) : absl::OkStatus();
  if (ok && (status.ok() || absl::IsResourceExhausted(status))) {
    return CheckAndServe(exchange, status, Effort::kBrief);
  }
  if (ok) exchange->visit->Record(status);
  std::unique_lock lock(mutex_);
  reading_.reset();
  ending_ = status;
  Advance(std::move(lock));
}

void DrawCall::OnWriteDone(bool ok) {
  std::unique_lock lock(mutex_);
  const ExchangePtr written = std::move(writing_);
  --open_messages_;
  open_bytes_ -= written->batch.buffer_bytes();
  broken_ |= !ok;
  Advance(std::move(lock));
}

void DrawCall::OnCancel() {
  std::unique_lock lock(mutex_);
  broken_ = true;
  Advance(std::move(lock));
}

absl::Status DrawCall::Receive(Exchange& exchange) {
  Visit& visit = exchange.visit.emplace(runtime_, v1::DrawRequest::descriptor()->name());
  // Each message is admitted anew, so a revoked token or a stopping server ends the call.
  absl::Status status = visit.Admit(context_, exchange.request.Length());
  if (!grpc::SerializationTraits<v1::DrawRequest>::Deserialize(&exchange.request,
                                                               &exchange.batch.request())
           .ok()) {
    status = absl::InvalidArgumentError("a message is not a valid variate.v1.DrawRequest");
  }
  return status;
}

void DrawCall::CheckAndServe(const ExchangePtr& exchange, const absl::Status& admission,
                             Effort effort) {
  Visit& visit = *exchange->visit;
  absl::StatusOr<Message> message =
      admission.ok() ? exchange->batch.Check(visit.tenant(), effort) : admission;
  if (absl::IsDeadlineExceeded(message.status()) && effort == Effort::kBrief) {
    return runtime_.workers.Run(WorkerPool::kSlow, visit.tenant(),
                                [self = shared_from_this(), exchange] {
                                  self->CheckAndServe(exchange, absl::OkStatus(), Effort::kAny);
                                });
  }
  if (message.ok()) {
    if (const absl::Status held = visit.AlsoHolds(exchange->batch.table_bytes()); !held.ok())
      message = held;
  }
  // Ends after the next read has started, so the messages that follow can share the next commit.
  const StreamPool::Lead lead = Serve(exchange, std::move(message));
  std::unique_lock lock(mutex_);
  reading_.reset();
  Advance(std::move(lock));
}

StreamPool::Lead DrawCall::Serve(const ExchangePtr& exchange, absl::StatusOr<Message> message) {
  {
    const std::scoped_lock lock(mutex_);
    ++open_messages_;
    open_bytes_ += exchange->batch.buffer_bytes();
  }
  StreamPool::Lead lead;
  if (!message.ok()) {
    Reply(exchange, message.status());
  } else if (!message->operations.empty()) {
    if (exchange->batch.is_inline()) lead = runtime_.streams.TryLead();
    runtime_.streams.Apply(*std::move(message),
                           [self = shared_from_this(), exchange](Answer answer) {
                             self->OnReserved(exchange, std::move(answer));
                           });
  } else if (const std::optional<absl::Status> status =
                 exchange->batch.Generate({}, ReplyLater(exchange))) {
    Reply(exchange, *status);
  }
  return lead;
}

// On the thread that committed. The messages of one commit are queued together, and so share
// launches.
void DrawCall::OnReserved(const ExchangePtr& exchange, Answer answer) {
  const FillTask::Notify reply = ReplyLater(exchange);
  const std::optional<absl::Status> status =
      answer.ok() ? exchange->batch.Generate(*std::move(answer), reply) : answer.status();
  if (!status) return;
  if (exchange->batch.is_inline()) {
    Reply(exchange, *status);
  } else {
    reply(*status);
  }
}

FillTask::Notify DrawCall::ReplyLater(ExchangePtr exchange) {
  return [self = shared_from_this(), exchange = std::move(exchange)](const absl::Status& status) {
    self->runtime_.replies.Run([self, exchange, status] { self->Reply(exchange, status); });
  };
}

void DrawCall::Reply(const ExchangePtr& exchange, const absl::Status& status) {
  bool owned = false;
  // Only a message of 2 GiB could fail.
  ABSL_CHECK(grpc::SerializationTraits<v1::DrawResponse>::Serialize(exchange->batch.Respond(status),
                                                                    &exchange->response, &owned)
                 .ok());
  exchange->visit->Record(status);
  std::unique_lock lock(mutex_);
  ready_.push_back(exchange);
  Advance(std::move(lock));
}

void DrawCall::Advance(std::unique_lock<std::mutex> lock) {
  if (finished_) return;
  if (broken_ ? !writing_ : ending_ && open_messages_ == 0) {
    finished_ = true;
    Finish(ToGrpc(broken_ ? Abandoned(context_) : ending_.value_or(absl::OkStatus())));
    return;
  }
  if (broken_) return;
  if (!ending_ && !reading_ && HasRoom()) {
    reading_ = std::make_shared<Exchange>(runtime_);
    StartRead(&reading_->request);
  }
  if (writing_ || ready_.empty()) return;
  writing_ = std::move(ready_.front());
  ready_.pop_front();
  // A write can take long, and the call cannot finish before it has ended.
  const ExchangePtr exchange = writing_;
  const std::shared_ptr<DrawCall> self = shared_from_this();
  lock.unlock();
  StartWrite(&exchange->response);
}

bool DrawCall::HasRoom() const {
  return open_messages_ == 0 || (open_messages_ < kMaxOpenMessages && open_bytes_ < kMaxOpenBytes &&
                                 runtime_.buffers.HasSpare(tenant_));
}

}  // namespace variate::server
