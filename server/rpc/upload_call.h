// Carries an `UploadArray` call.
#ifndef VARIATE_SERVER_RPC_UPLOAD_CALL_H_
#define VARIATE_SERVER_RPC_UPLOAD_CALL_H_

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <mutex>

#include "server/rpc/upload.h"
#include "server/rpc/visit.h"

namespace variate::server {

// At any time the call is reading, or with a worker, or waiting for an earlier attempt, so it holds
// one message at most.
class UploadCall final : public grpc::ServerReadReactor<v1::UploadArrayRequest>,
                         public std::enable_shared_from_this<UploadCall> {
 public:
  static UploadCall* Begin(Runtime& runtime, grpc::CallbackServerContext& context,
                           v1::UploadArrayResponse& response);

  UploadCall(Runtime& runtime, grpc::CallbackServerContext& context,
             v1::UploadArrayResponse& response);

  void OnReadDone(bool ok) override;
  void OnDone() override { self_.reset(); }

 private:
  void WorkLater();
  // Unless it fails, it sees to the next step.
  absl::Status Work();
  WriteLedger::Callbacks Callbacks();
  void End(const absl::Status& status);

  Runtime& runtime_;
  grpc::CallbackServerContext& context_;
  v1::UploadArrayResponse& response_;
  Visit visit_;
  std::shared_ptr<UploadCall> self_;  // gRPC's share, until `OnDone`.

  v1::UploadArrayRequest part_;
  bool has_part_ = false;
  std::unique_ptr<Upload> upload_;

  // A repeat's thread may use `context_` until the call has finished.
  std::mutex mutex_;
  bool finished_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_UPLOAD_CALL_H_
