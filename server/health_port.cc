#include "server/health_port.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/generic/generic_stub_callback.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/synchronization/notification.h"
#include "server/auth/listen_address.h"

namespace variate::server {
namespace {

// Anyone may call this port, so it must not take what the real one needs.
constexpr int kMaxConnections = 64;
constexpr size_t kMaxMemoryBytes = size_t{64} << 20;

constexpr std::chrono::seconds kProbeTime(3);
// grpc.health.v1.HealthCheckResponse{status: SERVING}
constexpr std::string_view kServing = "\x08\x01";

}  // namespace

HealthPort::HealthPort() : unimplemented_(std::make_unique<grpc::CallbackGenericService>()) {}

HealthPort::~HealthPort() {
  if (grpc_) grpc_->Shutdown(std::chrono::system_clock::now());
}

absl::StatusOr<std::unique_ptr<HealthPort>> HealthPort::Open(const std::string& listen) {
  ABSL_ASSIGN_OR_RETURN(const ListenAddress address,
                        ListenAddress::Parse("--health-listen", listen));
  std::unique_ptr<HealthPort> port(new HealthPort());
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kMaxMemoryBytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, kMaxConnections);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials());
  // gRPC starts no server without a service.
  builder.RegisterCallbackGenericService(port->unimplemented_.get());
  if (!address.IsSocketInUse()) port->grpc_ = builder.BuildAndStart();
  if (port->grpc_) return port;
  return absl::FailedPreconditionError("cannot listen on " + listen +
                                       ": it is in use, or not this machine's to open");
}

void HealthPort::ReportUnhealthy() { grpc_->GetHealthCheckService()->Shutdown(); }

absl::Status ProbeHealth(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::GenericStubCallback stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kProbeTime);
  grpc::Slice bytes;
  const grpc::ByteBuffer request(&bytes, 1);
  grpc::ByteBuffer response;
  grpc::Status status;
  absl::Notification done;
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [&](const grpc::Status& result) {
                   status = result;
                   done.Notify();
                 });
  done.WaitForNotification();
  if (!status.ok()) {
    return absl::UnavailableError("no server answers at " + address + ": " +
                                  status.error_message());
  }
  if (response.DumpToSingleSlice(&bytes).ok() &&
      std::string_view(reinterpret_cast<const char*>(bytes.begin()), bytes.size()) == kServing) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("the server at " + address + " is not serving");
}

}  // namespace variate::server
