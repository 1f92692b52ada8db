#include "client/cpp/transport.h"

#include <functional>
#include <optional>
#include <stop_token>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/security/credentials.h"

namespace variate::client {
namespace {

using Stub = grpc::TemplatedGenericStub<Message, Message>;

constexpr int kReadAheadBytes = 2 << 20;

// Each method has a request type of its own, in its service's file.
std::string MethodPath(const google::protobuf::Descriptor& request_type) {
  const google::protobuf::FileDescriptor& file = *request_type.file();
  for (int i = 0; i < file.service_count(); ++i) {
    const google::protobuf::ServiceDescriptor& service = *file.service(i);
    for (int j = 0; j < service.method_count(); ++j) {
      if (service.method(j)->input_type() == &request_type) {
        return absl::StrCat("/", service.full_name(), "/", service.method(j)->name());
      }
    }
  }
  LOG(FATAL) << "no method takes " << request_type.full_name();
}

class GrpcCall final : public Call {
 public:
  GrpcCall(Stub& stub, const std::string& path, const std::string& authorization,
           const CallOptions& options) {
    if (!authorization.empty()) context_.AddMetadata("authorization", authorization);
    if (options.deadline != absl::InfiniteFuture()) {
      context_.set_deadline(absl::ToChronoTime(options.deadline));
    }
    // The headers leave with the first request, and starting the call posts no event.
    context_.set_initial_metadata_corked(true);
    stream_ = stub.PrepareCall(&context_, path, &events_);
    stream_->StartCall(nullptr);
    on_stop_.emplace(options.stop, [this] { context_.TryCancel(); });
  }

  ~GrpcCall() override {
    if (!finished_) {
      context_.TryCancel();
      Finish().IgnoreError();
    }
    events_.Shutdown();
    Await();
  }

  bool Send(const Message& request) override {
    stream_->Write(request, this);
    return Await();
  }

  void SendLast(const Message& request) override {
    stream_->WriteLast(request, grpc::WriteOptions(), this);
    sent_last_ = true;
    Await();
  }

  bool Receive(Message& response) override {
    stream_->Read(&response, this);
    return Await();
  }

  absl::Status Finish() override {
    if (!sent_last_) {
      stream_->WritesDone(this);
      Await();
    }
    grpc::Status status;
    stream_->Finish(&status, this);
    Await();
    finished_ = true;
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

 private:
  // Waits for the one operation in flight, and returns whether it succeeded.
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    return events_.Next(&tag, &ok) && ok;
  }

  grpc::CompletionQueue events_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> stream_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  bool sent_last_ = false;
  bool finished_ = false;
};

grpc::ChannelArguments ChannelArgumentsFor(const std::string& server) {
  grpc::ChannelArguments arguments;
  // Channels with equal arguments would otherwise share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // The client retries by itself, since only it can resume at an address.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // The defaults, 1 s rising to 120 s, would leave a restarted server unused for minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Finds a host that vanished without closing the connection, also in a long, silent call.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Left to itself gRPC buffers 16 MiB or more for each call, and the page faults and cache misses
  // of that memory cost more than the copy. TCP's own buffers allow little more in flight than
  // this.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kReadAheadBytes);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kReadAheadBytes);
  // An `http_proxy` in the environment must not carry a plaintext token off this host.
  if (IsOnThisHost(server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

}  // namespace

struct Transport::Connection {
  Stub stub;
};

Transport::Transport(const std::string& server, int connections, const Credentials& credentials)
    : authorization_(credentials.token.empty() ? "" : absl::StrCat("Bearer ", credentials.token)) {
  const std::shared_ptr<grpc::ChannelCredentials> security =
      credentials.tls ? grpc::SslCredentials({.pem_root_certs = credentials.authority,
                                              .pem_private_key = credentials.key,
                                              .pem_cert_chain = credentials.certificate})
                      : grpc::InsecureChannelCredentials();
  const grpc::ChannelArguments arguments = ChannelArgumentsFor(server);
  connections_.reserve(connections);
  for (int i = 0; i < connections; ++i) {
    connections_.push_back({Stub(grpc::CreateCustomChannel(server, security, arguments))});
  }
}

Transport::~Transport() = default;

std::unique_ptr<Call> Transport::Start(size_t connection,
                                       const google::protobuf::Descriptor& request_type,
                                       const CallOptions& options) {
  return std::make_unique<GrpcCall>(connections_[connection % connections_.size()].stub,
                                    MethodPath(request_type), authorization_, options);
}

}  // namespace variate::client
