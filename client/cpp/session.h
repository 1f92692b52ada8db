// What all the calls of one client share.
#ifndef VARIATE_CLIENT_CPP_SESSION_H_
#define VARIATE_CLIENT_CPP_SESSION_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/cpp/known_fields.h"
#include "client/cpp/polling.h"
#include "client/cpp/transport.h"
#include "variate/client/options.h"
#include "variate/v1/address.pb.h"
#include "variate/v1/server.pb.h"

namespace variate::client {

// Counts the threads that ask, which spreads them evenly over a client's connections.
size_t ThreadNumber();
// Makes this thread share another's connection.
void SetThreadNumber(size_t number);

// Thread-safe.
class Session {
 public:
  // Checks the options and greets the server.
  static absl::StatusOr<std::unique_ptr<Session>> Open(const ClientOptions& options);

  const ClientOptions& options() const { return options_; }
  const v1::Limits& limits() const { return limits_; }
  Transport& transport() { return transport_; }
  KnownFields& known_fields() { return known_fields_; }
  Polling& polling() { return polling_; }

  // Fails in the child of a fork, which shares its parent's sockets and request ids and has none of
  // its threads.
  absl::Status CheckProcess() const;

  v1::RequestId NextRequestId();

  // Makes one attempt at a method. `on_response` runs after each response is
  // read into `response`, and an error from it ends the call. For a method that takes several
  // requests, `send_rest` sends those after the first.
  absl::Status Attempt(size_t connection, const Message& request, Message& response,
                       const CallOptions& options, absl::FunctionRef<absl::Status()> on_response,
                       const std::function<void(Call&)>& send_rest = {});

  // Calls a method that has one response, with retries. A request that changes state must carry its
  // id.
  absl::Status Ask(const Message& request, Message& response, const CallOptions& options = {},
                   const std::function<void(Call&)>& send_rest = {});

 private:
  Session(const ClientOptions& options, const Credentials& credentials);

  absl::Status Greet(bool tls);

  const ClientOptions options_;
  const uint64_t forks_;
  const std::string client_id_;
  std::atomic<uint64_t> sequence_ = 0;
  Transport transport_;
  bool greeted_ = false;
  v1::Limits limits_;
  KnownFields known_fields_;
  Polling polling_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_SESSION_H_
