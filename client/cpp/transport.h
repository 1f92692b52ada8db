// Connections and calls. No other part of the client sees gRPC.
#ifndef VARIATE_CLIENT_CPP_TRANSPORT_H_
#define VARIATE_CLIENT_CPP_TRANSPORT_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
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

  // If the call has ended, these do nothing, and `Receive` then returns false. So do those that
  // send. A request must be smaller than 2 GiB.
  virtual bool Send(const Message& request) = 0;
  virtual bool SendSerialized(std::string_view request) = 0;
  virtual void SendLast(const Message& request) = 0;
  virtual bool Receive(Message& response) = 0;
  // To be called once, when no response is left to receive.
  virtual absl::Status Finish() = 0;
};

// Calls take turns among the replicas that are up, except those that must stay on one.
enum class Route { kAny, kHome };

// Separate connections to each replica, opened again after they break. Thread-safe.
class Transport {
 public:
  // `options` must outlive this.
  Transport(const ClientOptions& options, const Credentials& credentials);
  ~Transport();

  // How many addresses the server's name had at the start, or 1.
  size_t replicas() const { return replicas_; }

  // From now on, a replica with other values refuses the calls. Not thread-safe.
  void DemandValuesVersion(uint32_t version);

  // Starts a call of the method that takes requests of this type. `connection` wraps around.
  std::unique_ptr<Call> Start(size_t connection, const google::protobuf::Descriptor& request_type,
                              const CallOptions& options, Route route = Route::kAny);

 private:
  class Channels;

  std::shared_ptr<Channels> Home(size_t connection, const CallOptions& options);

  const ClientOptions& options_;
  const Credentials credentials_;
  const size_t replicas_;
  std::vector<std::pair<std::string, std::string>> metadata_;
  const std::shared_ptr<Channels> any_;
  std::mutex mutex_;
  std::shared_ptr<Channels> home_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_TRANSPORT_H_
