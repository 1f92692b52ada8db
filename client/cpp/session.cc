#include "client/cpp/session.h"

#include <chrono>
#include <cstdlib>
#include <optional>
#include <random>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cpp/backoff.h"
#include "client/cpp/forks.h"
#include "client/cpp/replicas.h"
#include "client/cpp/wire.h"

namespace variate::client {
namespace {

constexpr int kMaxConnections = 64;
constexpr size_t kMinPieceBytes = size_t{1} << 10;
constexpr size_t kMaxPieceBytes = size_t{1} << 30;
// For a host that drops packets instead of refusing them.
constexpr absl::Duration kGreetingTimeout = absl::Seconds(10);
// It covers a round trip and a disk's sync on a slow host.
constexpr std::chrono::milliseconds kLongestPoll(1);

absl::Status CheckOptions(const ClientOptions& options) {
  if (options.server.empty()) {
    return absl::InvalidArgumentError("the server is empty: it must be HOST:PORT or unix:PATH");
  }
  if (options.connections < 1 || options.connections > kMaxConnections) {
    return absl::InvalidArgumentError(absl::StrCat("connections = ", options.connections,
                                                   " is not allowed: it must be from 1 to ",
                                                   kMaxConnections));
  }
  if (options.piece_bytes < kMinPieceBytes || options.piece_bytes > kMaxPieceBytes) {
    return absl::InvalidArgumentError(absl::StrCat("piece_bytes = ", options.piece_bytes,
                                                   " is not allowed: it must be from ",
                                                   kMinPieceBytes, " to ", kMaxPieceBytes));
  }
  return absl::OkStatus();
}

// gRPC's threads do not survive a fork, so a call in the child would hang. GRPC_ENABLE_FORK_SUPPORT
// does not help: conda-forge's C++ library is built without the handlers that it needs.
absl::Status CheckGrpcIsAlive() {
  if (CountForks() == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this process is a fork of one that had connected: fork before the first connection, or "
      "exec");
}

// gRPC receives into blocks from `malloc`. At first glibc gives them back to the system after each
// message, and faulting them in again halves the rate. It keeps twice the largest block that has
// been freed, up to 32 MiB. Unlike `mallopt`, this leaves the program's own settings alone.
void KeepFreedMemory() {
  void* volatile block = std::malloc(size_t{31} << 20);
  std::free(block);
}

std::string NewClientId() {
  std::random_device device;
  return absl::StrFormat("%08x%08x%08x%08x", device(), device(), device(), device());
}

thread_local std::optional<size_t> thread_number;

}  // namespace

size_t ThreadNumber() {
  static std::atomic<size_t> threads = 0;
  if (!thread_number) thread_number = threads++;
  return *thread_number;
}

void SetThreadNumber(size_t number) { thread_number = number; }

absl::StatusOr<std::unique_ptr<Session>> Session::Open(const ClientOptions& options) {
  ABSL_RETURN_IF_ERROR(CheckOptions(options));
  ABSL_ASSIGN_OR_RETURN(const Credentials credentials, LoadCredentials(options));
  ABSL_RETURN_IF_ERROR(CheckGrpcIsAlive());
  KeepFreedMemory();
  std::unique_ptr<Session> session(new Session(options, credentials));
  ABSL_RETURN_IF_ERROR(session->Greet(credentials.tls));
  return session;
}

Session::Session(const ClientOptions& options, const Credentials& credentials)
    : options_(options),
      forks_(CountForks()),
      client_id_(NewClientId()),
      transport_(options_, credentials),
      polling_(options.poll ? kLongestPoll : std::chrono::milliseconds(0)) {}

absl::Status Session::Greet(bool tls) {
  const CallOptions limited = {.deadline =
                                   absl::Now() + options_.wait_for_server + kGreetingTimeout};
  Backoff backoff(options_.wait_for_server, limited);
  v1::GetServerInfoResponse info;
  absl::Status status;
  do {
    status = Attempt(ThreadNumber(), v1::GetServerInfoRequest(), info, limited, absl::OkStatus);
  } while (backoff.Retry(status));
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    return absl::UnavailableError(
        absl::StrCat("no server answers at ", options_.server,
                     tls ? " over TLS: " : " in plaintext: ", status.message()));
  }
  limits_ = info.limits();
  transport_.DemandValuesVersion(info.values_version());
  greeted_ = true;
  return status;
}

absl::Status Session::CheckProcess() const {
  if (forks_ == CountForks()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this client was inherited through a fork: each process must connect for itself");
}

v1::RequestId Session::NextRequestId() {
  v1::RequestId id;
  id.set_client_id(client_id_);
  id.set_sequence(++sequence_);
  return id;
}

absl::Status Session::Attempt(size_t connection, const Message& request, Message& response,
                              const CallOptions& options,
                              absl::FunctionRef<absl::Status()> on_response,
                              const std::function<void(Call&)>& send_rest) {
  ABSL_RETURN_IF_ERROR(CheckProcess());
  if (const size_t bytes = request.ByteSizeLong(); !std::in_range<int>(bytes)) {
    return absl::ResourceExhaustedError(absl::StrCat("the request has ", bytes,
                                                     " bytes, and the server takes at most ",
                                                     limits_.message_bytes()));
  }
  ABSL_RETURN_IF_ERROR(CheckText(request));
  const bool home = greeted_ && !IsOnThisHost(options_.server) && NeedsHome(request);
  const std::unique_ptr<Call> call = transport_.Start(connection, *request.GetDescriptor(), options,
                                                      home ? Route::kHome : Route::kAny);
  if (!send_rest) {
    call->SendLast(request);
  } else if (call->Send(request)) {
    send_rest(*call);
  }
  bool answered = false;
  while (call->Receive(response)) {
    answered = true;
    ABSL_RETURN_IF_ERROR(on_response());
  }
  ABSL_RETURN_IF_ERROR(call->Finish());
  return answered ? absl::OkStatus() : absl::DataLossError("the server sent no readable reply");
}

absl::Status Session::Ask(const Message& request, Message& response, const CallOptions& options,
                          const std::function<void(Call&)>& send_rest) {
  Backoff backoff(options_.retry_for, options);
  absl::Status status;
  do {
    status = Attempt(ThreadNumber(), request, response, options, absl::OkStatus, send_rest);
  } while (backoff.Retry(status));
  return status;
}

}  // namespace variate::client
