#include "server/rpc/upload_call.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"

namespace variate::server {

UploadCall* UploadCall::Begin(Runtime& runtime, grpc::CallbackServerContext& context,
                              v1::UploadArrayResponse& response) {
  const auto call = std::make_shared<UploadCall>(runtime, context, response);
  call->self_ = call;
  if (const absl::Status status = call->visit_.Admit(context, runtime.limits.message_bytes);
      status.ok()) {
    call->StartRead(&call->part_);
  } else {
    call->End(status);
  }
  return call.get();
}

UploadCall::UploadCall(Runtime& runtime, grpc::CallbackServerContext& context,
                       v1::UploadArrayResponse& response)
    : runtime_(runtime),
      context_(context),
      response_(response),
      visit_(runtime, v1::UploadArrayRequest::descriptor()->name()) {}

void UploadCall::OnReadDone(bool ok) {
  has_part_ = ok;
  WorkLater();
}

void UploadCall::WorkLater() {
  runtime_.workers.Run(WorkerPool::kBrief, visit_.tenant(), [self = shared_from_this()] {
    if (const absl::Status status = self->Work(); !status.ok()) self->End(status);
  });
}

absl::Status UploadCall::Work() {
  if (context_.IsCancelled()) return Abandoned(context_);
  if (!has_part_) {
    if (!upload_) return Missing("the upload's first message");
    ABSL_ASSIGN_OR_RETURN(const ArrayInfo array, upload_->Finish());
    WriteArray(array, *response_.mutable_array());
    End(absl::OkStatus());
    return absl::OkStatus();
  }
  if (!upload_) {
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Upload> upload,
                          Upload::Open(runtime_, visit_.tenant(), part_, Callbacks()));
    if (!upload) return absl::OkStatus();
    upload_ = std::move(upload);
  }
  ABSL_RETURN_IF_ERROR(upload_->Add(part_));
  StartRead(&part_);
  return absl::OkStatus();
}

// A client repeats an upload when it has given the first attempt up, whose dead connection the
// server might not notice for a minute. So the first gives way.
WriteLedger::Callbacks UploadCall::Callbacks() {
  return {.on_turn = [self = shared_from_this()] { self->WorkLater(); },
          .on_repeat =
              [weak = weak_from_this()] {
                const std::shared_ptr<UploadCall> call = weak.lock();
                if (!call) return;
                const std::scoped_lock lock(call->mutex_);
                if (!call->finished_) call->context_.TryCancel();
              }};
}

void UploadCall::End(const absl::Status& status) {
  upload_.reset();
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  Finish(visit_.Conclude(status));
}

}  // namespace variate::server
