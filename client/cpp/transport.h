// Connections and calls. No other part of the client sees gRPC.
#ifndef VARIATE_CLIENT_CPP_TRANSPORT_H_
#define VARIATE_CLIENT_CPP_TRANSPORT_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cpp/credentials.h"
#include "google/protobuf/message.h"
#include "variate/client/options.h"

namespace variate::client {

using Message = google::protobuf::Message;

// One blocking call of any method, for one thread at a time. Destroying it unfinished cancels it.
class Call {
 public:
  virtual ~Call() = default;

  // If the call has ended, these do nothing, and `Receive` then returns false. So does `Send`.
  virtual bool Send(const Message& request) = 0;
  virtual void SendLast(const Message& request) = 0;
  virtual bool Receive(Message& response) = 0;
  // To be called once, when no response is left to receive.
  virtual absl::Status Finish() = 0;
};

// Separate connections to one server, each opened on first use and again after it breaks.
// Thread-safe.
class Transport {
 public:
  Transport(const std::string& server, int connections, const Credentials& credentials);
  ~Transport();

  // Starts a call of the method that takes requests of this type. `connection` wraps around.
  std::unique_ptr<Call> Start(size_t connection, const google::protobuf::Descriptor& request_type,
                              const CallOptions& options);

 private:
  struct Connection;

  std::vector<Connection> connections_;
  std::string authorization_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_TRANSPORT_H_
