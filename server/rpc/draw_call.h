// Carries a `Draw` call, with several messages under way at once.
#ifndef VARIATE_SERVER_RPC_DRAW_CALL_H_
#define VARIATE_SERVER_RPC_DRAW_CALL_H_

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "server/rpc/draw_batch.h"
#include "server/rpc/visit.h"

namespace variate::server {

// Messages reach the streams in the order of their arrival. Reading pauses while the client leaves
// many responses unread. The call parses its own messages: gRPC would report a malformed one as the
// end of the requests, and the call would end with OK.
class DrawCall final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
                       public std::enable_shared_from_this<DrawCall> {
 public:
  static DrawCall* Begin(Runtime& runtime, grpc::CallbackServerContext& context);

  DrawCall(Runtime& runtime, grpc::CallbackServerContext& context)
      : runtime_(runtime), context_(context) {}

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override;
  void OnDone() override { self_.reset(); }

 private:
  struct Exchange {
    explicit Exchange(Runtime& runtime) : batch(runtime) {}

    std::optional<Visit> visit;
    grpc::ByteBuffer request;
    DrawBatch batch;
    grpc::ByteBuffer response;
  };
  using ExchangePtr = std::shared_ptr<Exchange>;

  // RESOURCE_EXHAUSTED fails the message, and any other error ends the call.
  absl::Status Receive(Exchange& exchange);
  // Serves the message that was read, and lets the next be read. To keep their order, that waits
  // while this one waits for the compiler.
  void CheckAndServe(const ExchangePtr& exchange, const absl::Status& admission, Effort effort);
  // Takes the pool's lead if this thread should make the commit.
  StreamPool::Lead Serve(const ExchangePtr& exchange, absl::StatusOr<Message> message);
  void OnReserved(const ExchangePtr& exchange, Answer answer);
  FillTask::Notify ReplyLater(ExchangePtr exchange);
  void Reply(const ExchangePtr& exchange, const absl::Status& status);

  // Starts whichever of a read, a write and the finish are due, and unlocks.
  void Advance(std::unique_lock<std::mutex> lock);
  bool HasRoom() const;

  Runtime& runtime_;
  grpc::CallbackServerContext& context_;
  std::shared_ptr<DrawCall> self_;  // gRPC's share, until `OnDone`.

  std::mutex mutex_;
  std::string tenant_;
  ExchangePtr reading_;
  std::deque<ExchangePtr> ready_;
  ExchangePtr writing_;
  // Read, and not yet written.
  size_t open_messages_ = 0;
  size_t open_bytes_ = 0;
  // Set when no more is to be read. The call ends with it once the open messages are answered.
  std::optional<absl::Status> ending_;
  bool broken_ = false;
  bool finished_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_DRAW_CALL_H_
