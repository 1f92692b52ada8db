// The whole server, as `variate-server` runs it.
#ifndef VARIATE_SERVER_SERVER_H_
#define VARIATE_SERVER_SERVER_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "server/options.h"
#include "server/telemetry/metrics.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace variate::server {

class HealthPort;
struct ListenAddress;
struct Runtime;
class TlsCredentials;

// One thread calls its methods.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(ServerOptions options,
                                                       std::unique_ptr<Backend> backend);

  // Refuses new requests, gives the open ones the drain time to finish, and ends the rest.
  ~Server();

  // With the port that the system chose, if the options gave 0.
  const std::string& address() const { return address_; }
  // Zero if metrics are off.
  int metrics_port() const { return metrics_.port; }

  // An error once the device has failed. Only a new process can serve again.
  absl::Status device_status() const;

  // Takes up tokens and TLS files that have changed and then stood still since the previous call.
  void ReloadAccess();

 private:
  explicit Server(ServerOptions options);

  absl::Status OpenRuntime(std::unique_ptr<Backend> backend);
  absl::Status ServeMetrics();
  absl::Status Listen(ListenAddress address);
  void ReportUnhealthy();

  const ServerOptions options_;
  std::string address_;
  std::unique_ptr<TlsCredentials> tls_;

  // A launch thread can report a failure for as long as the runtime lives.
  std::mutex mutex_;
  grpc::Server* listening_ = nullptr;
  std::unique_ptr<HealthPort> health_port_;

  std::unique_ptr<Runtime> runtime_;
  Metrics::Endpoint metrics_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> grpc_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SERVER_H_
