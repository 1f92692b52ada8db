#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/open_backend.h"
#include "server/auth/listen_address.h"
#include "server/errors.h"
#include "server/health_port.h"
#include "server/rpc/runtime.h"
#include "server/rpc/services.h"
#include "server/streams/postgres_store.h"
#include "server/streams/sqlite_store.h"
#include "server/telemetry/log.h"
#include "server/tls_credentials.h"

namespace variate::server {
namespace {

// For the last replies to leave, and for requests to meet a failed device.
constexpr std::chrono::milliseconds kGraceTime(500);

// A client that has vanished is dropped, with all that it holds, within a minute.
constexpr int kKeepaliveMilliseconds = 30'000;
constexpr int kMinClientPingMilliseconds = 1000;

// The events are WHAT_kept and WHAT_reloaded.
void LogReload(std::string_view what, const absl::StatusOr<bool>& changed) {
  if (!changed.ok()) {
    Log(LogLevel::kError, absl::StrCat(what, "_kept"), {{"message", changed.status().message()}});
  } else if (*changed) {
    Log(LogLevel::kInfo, absl::StrCat(what, "_reloaded"));
  }
}

void Configure(const Limits& limits, grpc::ServerBuilder& builder) {
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits.transport_bytes));
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_bytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS,
                             static_cast<int>(limits.connections));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             static_cast<int>(2 * limits.queued_requests));
  // Two servers on one port would each get some of the calls, and have different streams.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

absl::Status CheckExposure(const ServerOptions& options, const ListenAddress& address) {
  if (address.IsLocal() || (options.access.encrypts() && options.access.authenticates())) {
    return absl::OkStatus();
  }
  if (options.insecure) {
    Log(LogLevel::kWarning, "insecure", {{"address", options.listen}});
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "other machines can reach ", options.listen, ", which needs TLS and authentication: run ",
      "`variate-server init` with the same --state first, or pass --insecure"));
}

absl::StatusOr<std::unique_ptr<StreamStore>> OpenStore(const ServerOptions& options) {
  if (options.database.empty()) return OpenSqliteStore(options.state, options.limits.store);
  if (options.limits.stream_id_bytes > kMaxPostgresIdBytes) {
    return NotAllowed("--max-stream-id-bytes", absl::StrCat(options.limits.stream_id_bytes),
                      absl::StrCat("be at most ", kMaxPostgresIdBytes, " with PostgreSQL"));
  }
  return OpenPostgresStore(options.database, options.limits.store);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options,
                                                      std::unique_ptr<Backend> backend) {
  ABSL_ASSIGN_OR_RETURN(ListenAddress address, ListenAddress::Parse("--listen", options.listen));
  ABSL_ASSIGN_OR_RETURN(options.access, FindAccessFiles(options.state, options.access));
  ABSL_RETURN_IF_ERROR(CheckExposure(options, address));
  std::unique_ptr<Server> server(new Server(std::move(options)));
  ABSL_RETURN_IF_ERROR(server->OpenRuntime(std::move(backend)));
  ABSL_RETURN_IF_ERROR(server->ServeMetrics());
  ABSL_RETURN_IF_ERROR(server->Listen(std::move(address)));
  return server;
}

Server::Server(ServerOptions options) : options_(std::move(options)) {}

Server::~Server() {
  if (!grpc_) return;
  Log(LogLevel::kInfo, "draining");
  runtime_->admission.Close(
      WithReason(absl::UnavailableError("the server is stopping"), "SERVER_STOPPING"));
  ReportUnhealthy();
  runtime_->admission.AwaitIdle(device_status().ok() ? options_.drain_time : kGraceTime);
  grpc_->Shutdown(std::chrono::system_clock::now() + kGraceTime);
}

absl::Status Server::device_status() const { return runtime_->backend.status(); }

void Server::ReloadAccess() {
  if (runtime_->tokens) LogReload("tokens", runtime_->tokens->Reload());
  if (tls_) LogReload("tls", tls_->Reload());
}

absl::Status Server::OpenRuntime(std::unique_ptr<Backend> backend) {
  Runtime::Parts parts;
  parts.limits = options_.limits;
  parts.backend = std::move(backend);
  ABSL_ASSIGN_OR_RETURN(parts.inline_backend, OpenBackend({.choice = BackendChoice::kCpu}));
  if (!options_.access.tokens.empty()) {
    ABSL_ASSIGN_OR_RETURN(parts.tokens, TokenFile::Open(options_.access.tokens));
  }
  ABSL_ASSIGN_OR_RETURN(parts.store, OpenStore(options_));
  parts.verifies_client_certificates = !options_.access.client_ca.empty();
  parts.on_device_failure = [this] { ReportUnhealthy(); };
  runtime_ = std::make_unique<Runtime>(std::move(parts));
  return absl::OkStatus();
}

absl::Status Server::ServeMetrics() {
  if (options_.metrics_listen == "off") return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const ListenAddress address,
                        ListenAddress::Parse("--metrics-listen", options_.metrics_listen));
  if (address.is_unix()) {
    return NotAllowed("--metrics-listen", Quoted(options_.metrics_listen), "be HOST:PORT or off");
  }
  const auto read_levels = [&runtime = *runtime_] {
    const ArrayStore::Totals arrays = runtime.arrays.totals();
    return Levels{.open_requests = runtime.admission.open_requests(),
                  .buffer_bytes = runtime.buffers.leased_bytes(),
                  .device_memory_bytes = runtime.backend.UsedMemoryBytes(),
                  .arrays = arrays.arrays,
                  .array_bytes = arrays.bytes};
  };
  ABSL_ASSIGN_OR_RETURN(metrics_, runtime_->metrics.Serve(address.ToString(), read_levels));
  return absl::OkStatus();
}

absl::Status Server::Listen(ListenAddress address) {
  if (address.IsSocketInUse()) {
    return absl::FailedPreconditionError("another server listens on " + options_.listen);
  }
  if (address.is_unix()) {
    const std::string folder = std::filesystem::absolute(address.socket_path).parent_path();
    if (access(folder.c_str(), W_OK | X_OK) != 0) {
      return absl::ErrnoToStatus(errno, "cannot make a socket in " + folder);
    }
  }
  auto credentials = grpc::InsecureServerCredentials();
  if (options_.access.encrypts()) {
    ABSL_ASSIGN_OR_RETURN(tls_, TlsCredentials::Open(options_.access));
    ABSL_ASSIGN_OR_RETURN(credentials, tls_->ForServer());
  }
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(options_.limits, builder);
  builder.AddListeningPort(address.ToString(), std::move(credentials), &address.port);
  for (const auto make : {MakeSampleService, MakeReduceService, MakeProgramService, MakeMcmcService,
                          MakeArrayService, MakeStreamService, MakeServerService}) {
    builder.RegisterService(services_.emplace_back(make(*runtime_)).get());
  }
  const std::scoped_lock lock(mutex_);
  grpc_ = builder.BuildAndStart();
  listening_ = grpc_.get();
  if (!grpc_) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot listen on ", options_.listen, ": it is in use, or not this machine's to open"));
  }
  if (address.is_unix() && chmod(address.socket_path.c_str(), options_.socket_mode) != 0) {
    return absl::ErrnoToStatus(errno, "cannot set the mode of " + address.socket_path);
  }
  if (options_.health_listen != "off") {
    ABSL_ASSIGN_OR_RETURN(health_port_, HealthPort::Open(options_.health_listen));
  }
  address_ = address.ToString();
  const DeviceInfo& device = runtime_->backend.info();
  Log(LogLevel::kInfo, "serving",
      {{"address", address_},
       {"backend", device.backend},
       {"device", device.name},
       {"reason", device.reason},
       {"state", options_.state},
       {"store", options_.database.empty() ? "sqlite" : "postgresql"},
       {"certificate", options_.access.certificate},
       {"tokens", options_.access.tokens},
       {"metrics_port", metrics_.port}});
  return absl::OkStatus();
}

void Server::ReportUnhealthy() {
  const std::scoped_lock lock(mutex_);
  if (grpc::Server* server = std::exchange(listening_, nullptr)) {
    server->GetHealthCheckService()->Shutdown();
    if (health_port_) health_port_->ReportUnhealthy();
  }
}

}  // namespace variate::server
