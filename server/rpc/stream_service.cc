#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "server/rpc/services.h"
#include "server/rpc/stream_requests.h"
#include "server/rpc/visit.h"
#include "variate/v1/streams.grpc.pb.h"

namespace variate::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

void WriteNamed(const std::string& id, const Stream& stream, v1::Stream& out) {
  out.set_id(id);
  WriteStream(stream, *out.mutable_next());
}

template <typename Request, typename Response>
void Respond(const Request& request, const Stream& stream, Response& response) {
  WriteNamed(request.id(), stream, *response.mutable_stream());
}

void Respond(const v1::ReserveRangeRequest& request, const Stream& stream,
             v1::ReserveRangeResponse& response) {
  WriteStream(stream, *response.mutable_address());
  response.set_count(request.count());
}

void Respond(const v1::ImportStreamsRequest& request, const Stream& /*stream*/,
             v1::ImportStreamsResponse& response) {
  response.set_count(request.streams_size());
}

// A unary call that waits for the store. gRPC keeps its request and response until it finishes.
struct StoreCall {
  void Finish(const absl::Status& status) const { reactor->Finish(visit.Conclude(status)); }

  Visit visit;
  Reactor* reactor;
};

class StreamService final : public v1::StreamService::CallbackService {
 public:
  explicit StreamService(Runtime& runtime) : runtime_(runtime) {}

  Reactor* CreateStream(Context* context, const v1::CreateStreamRequest* request,
                        v1::CreateStreamResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* GetStream(Context* context, const v1::GetStreamRequest* request,
                     v1::GetStreamResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* SeekStream(Context* context, const v1::SeekStreamRequest* request,
                      v1::SeekStreamResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* ReseedStream(Context* context, const v1::ReseedStreamRequest* request,
                        v1::ReseedStreamResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* ReserveRange(Context* context, const v1::ReserveRangeRequest* request,
                        v1::ReserveRangeResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* DeleteStream(Context* context, const v1::DeleteStreamRequest* request,
                        v1::DeleteStreamResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* ImportStreams(Context* context, const v1::ImportStreamsRequest* request,
                         v1::ImportStreamsResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* AcceptValuesVersion(Context* context, const v1::AcceptValuesVersionRequest* request,
                               v1::AcceptValuesVersionResponse* response) override {
    return Apply(*context, *request, *response);
  }

  Reactor* ListStreams(Context* context, const v1::ListStreamsRequest* request,
                       v1::ListStreamsResponse* response) override {
    const size_t page_size = ReadPageSize(request->page_size(), runtime_.limits);
    const size_t page_bytes = page_size * ListedBytes(runtime_.limits);
    return Begin(*context, *request, page_bytes, [&](const CallPtr& call) -> absl::Status {
      ABSL_RETURN_IF_ERROR(RefuseUnknownFields(*request));
      // The stream after the page names the next one.
      runtime_.streams.List(
          {call->visit.tenant(), request->prefix(), request->page_token(), page_size + 1},
          [=, this](absl::StatusOr<std::vector<NamedStream>> listed) {
            runtime_.replies.Run([=, streams = std::move(listed)] {
              if (streams.ok()) WritePage(*streams, page_size, *response);
              call->Finish(streams.status());
            });
          });
      return absl::OkStatus();
    });
  }

 private:
  using CallPtr = std::shared_ptr<StoreCall>;

  static void WritePage(const std::vector<NamedStream>& streams, size_t page_size,
                        v1::ListStreamsResponse& response) {
    for (size_t i = 0; i < std::min(page_size, streams.size()); ++i) {
      WriteNamed(streams[i].id, streams[i].stream, *response.add_streams());
    }
    if (streams.size() > page_size) response.set_next_page_token(streams[page_size].id);
  }

  // `submit` either sees to it that the call is finished, or returns an error.
  Reactor* Begin(Context& context, const google::protobuf::Message& request, size_t response_bytes,
                 absl::FunctionRef<absl::Status(const CallPtr&)> submit) {
    const auto call = std::make_shared<StoreCall>(Visit(runtime_, request.GetDescriptor()->name()),
                                                  context.DefaultReactor());
    absl::Status status = call->visit.Admit(context, request.ByteSizeLong() + response_bytes);
    if (status.ok()) status = submit(call);
    if (!status.ok()) call->Finish(status);
    return call->reactor;
  }

  template <typename Request, typename Response>
  Reactor* Apply(Context& context, const Request& request, Response& response) {
    return Begin(context, request, 0, [&](const CallPtr& call) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(Message message,
                            MessageOf(call->visit.tenant(), request, runtime_.limits));
      runtime_.streams.Apply(std::move(message), [&, call](const Answer& answer) {
        const Outcome outcome = OnlyOutcome(answer);
        if (outcome.ok()) Respond(request, *outcome, response);
        runtime_.replies.Run([call, status = outcome.status()] { call->Finish(status); });
      });
      return absl::OkStatus();
    });
  }

  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeStreamService(Runtime& runtime) {
  return std::make_unique<StreamService>(runtime);
}

}  // namespace variate::server
