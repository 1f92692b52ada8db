#include "client/cpp/transport.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <stop_token>
#include <thread>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/polling.h"
#include "client/cpp/replicas.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/security/credentials.h"

namespace variate::client {
namespace {

using Stub = grpc::TemplatedGenericStub<grpc::ByteBuffer, Message>;
using Metadata = std::vector<std::pair<std::string, std::string>>;

constexpr int kReadAheadBytes = 2 << 20;
// For a replica whose host drops packets.
constexpr absl::Duration kConnectTime = absl::Seconds(5);
constexpr absl::Duration kStopLatency = absl::Milliseconds(50);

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

grpc::ByteBuffer Serialize(const Message& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  CHECK(grpc::SerializationTraits<Message>::Serialize(message, &bytes, &owned).ok());
  return bytes;
}

class GrpcCall final : public Call {
 public:
  GrpcCall(Stub& stub, const std::string& path, const Metadata& metadata,
           const CallOptions& options)
      : stop_(options.stop) {
    for (const auto& [key, value] : metadata) context_.AddMetadata(key, value);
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

  bool Send(const Message& request) override { return Write(Serialize(request)); }

  bool SendSerialized(std::string_view request) override {
    const grpc::Slice bytes(request.data(), request.size());
    return Write(grpc::ByteBuffer(&bytes, 1));
  }

  void SendLast(const Message& request) override {
    stream_->WriteLast(Serialize(request), grpc::WriteOptions(), this);
    sent_last_ = true;
    Await();
  }

  bool Receive(Message& response) override {
    stream_->Read(&response, this);
    if (!Await()) return false;
    received_ = true;
    return true;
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
    // A stopping server's gRPC cancels the calls that it has not handed on. `CancelJob` gives
    // details, or comes after a response.
    if (status.error_code() == grpc::StatusCode::CANCELLED && status.error_details().empty() &&
        !received_ && !stop_.stop_requested()) {
      return absl::UnavailableError("the server dropped the call");
    }
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

 private:
  bool Write(const grpc::ByteBuffer& request) {
    stream_->Write(request, this);
    return Await();
  }

  // Waits for the one operation in flight, and returns whether it succeeded.
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    for (; Polling::IsOn(); std::this_thread::yield()) {
      const auto status = events_.AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC));
      if (status == grpc::CompletionQueue::TIMEOUT) continue;
      return status == grpc::CompletionQueue::GOT_EVENT && ok;
    }
    return events_.Next(&tag, &ok) && ok;
  }

  const std::stop_token stop_;
  grpc::CompletionQueue events_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, Message>> stream_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  bool sent_last_ = false;
  bool received_ = false;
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
  // Nor can a proxy take a list.
  if (IsOnThisHost(server) || IsAddressList(server))
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (IsAddressList(server)) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, AuthorityOf(server));
  return arguments;
}

grpc::ChannelArguments BalancingArguments(const std::string& server) {
  grpc::ChannelArguments arguments = ChannelArgumentsFor(server);
  if (IsOnThisHost(server)) return arguments;
  arguments.SetServiceConfigJSON(
      R"({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}})");
  // An upgrade can replace all replicas within the default, 30 s.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  return arguments;
}

// For one address of `server`, whose certificate has the server's name.
grpc::ChannelArguments ReplicaArguments(const std::string& server) {
  grpc::ChannelArguments arguments = ChannelArgumentsFor(server);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!IsAddressList(server)) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, AuthorityOf(server));
  return arguments;
}

bool HasEnded(const CallOptions& options) {
  return options.stop.stop_requested() || absl::Now() >= options.deadline;
}

bool Connects(grpc::Channel& channel, const CallOptions& options) {
  const absl::Time end = absl::Now() + kConnectTime;
  while (true) {
    const grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || HasEnded(options) || absl::Now() >= end) {
      return false;
    }
    channel.WaitForStateChange(state, absl::ToChronoTime(absl::Now() + kStopLatency));
  }
}

}  // namespace

class Transport::Channels {
 public:
  Channels(const std::string& target, int count, const Credentials& credentials,
           const grpc::ChannelArguments& arguments) {
    const std::shared_ptr<grpc::ChannelCredentials> security =
        credentials.tls ? grpc::SslCredentials({.pem_root_certs = credentials.authority,
                                                .pem_private_key = credentials.key,
                                                .pem_cert_chain = credentials.certificate})
                        : grpc::InsecureChannelCredentials();
    for (int i = 0; i < count; ++i) {
      channels_.push_back(grpc::CreateCustomChannel(target, security, arguments));
    }
  }

  const std::shared_ptr<grpc::Channel>& operator[](size_t connection) const {
    return channels_[connection % channels_.size()];
  }

  void ConnectAll() const {
    for (const auto& channel : channels_) channel->GetState(/*try_to_connect=*/true);
  }

 private:
  std::vector<std::shared_ptr<grpc::Channel>> channels_;
};

Transport::Transport(const ClientOptions& options, const Credentials& credentials)
    : options_(options),
      credentials_(credentials),
      replicas_(IsOnThisHost(options.server)
                    ? 1
                    : std::max<size_t>(ResolveReplicas(options.server).size(), 1)),
      any_(std::make_shared<Channels>(options.server, options.connections, credentials,
                                      BalancingArguments(options.server))) {
  if (!credentials.token.empty()) {
    metadata_.emplace_back("authorization", absl::StrCat("Bearer ", credentials.token));
  }
  // A channel that connects for a call gives it to the first replica that answers, always the same.
  if (replicas_ > 1) any_->ConnectAll();
}

Transport::~Transport() = default;

void Transport::DemandValuesVersion(uint32_t version) {
  metadata_.emplace_back("variate-values-version", absl::StrCat(version));
}

std::unique_ptr<Call> Transport::Start(size_t connection,
                                       const google::protobuf::Descriptor& request_type,
                                       const CallOptions& options, Route route) {
  Stub stub(route == Route::kHome ? (*Home(connection, options))[connection] : (*any_)[connection]);
  return std::make_unique<GrpcCall>(stub, MethodPath(request_type), metadata_, options);
}

// A broken connection does not change the home. Only a failure to connect again does.
std::shared_ptr<Transport::Channels> Transport::Home(size_t connection,
                                                     const CallOptions& options) {
  const std::scoped_lock lock(mutex_);
  if (home_ && (*home_)[connection]->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE)
    return home_;
  std::vector<std::string> replicas = ResolveReplicas(options_.server);
  RankReplicas(options_.array_group, replicas);
  for (const std::string& replica : replicas) {
    auto channels = std::make_shared<Channels>(replica, options_.connections, credentials_,
                                               ReplicaArguments(options_.server));
    if (Connects(*(*channels)[connection], options)) return home_ = std::move(channels);
    // The call is about to fail, which says nothing against this replica.
    if (HasEnded(options)) return channels;
  }
  // Perhaps only gRPC can resolve the name, or only a proxy can reach it.
  auto any = std::make_shared<Channels>(options_.server, 1, credentials_,
                                        ChannelArgumentsFor(options_.server));
  // Among several replicas it would settle on the first to come back, not on the ranked one.
  home_ = replicas.size() > 1 ? nullptr : any;
  return any;
}

}  // namespace variate::client
