// The health service on a port of its own, in plaintext, since Kubernetes' probes speak no TLS.
#ifndef VARIATE_SERVER_HEALTH_PORT_H_
#define VARIATE_SERVER_HEALTH_PORT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class CallbackGenericService;
class Server;
}  // namespace grpc

namespace variate::server {

class HealthPort {
 public:
  // It reports SERVING from the start.
  static absl::StatusOr<std::unique_ptr<HealthPort>> Open(const std::string& listen);
  ~HealthPort();

  // For good. Thread-safe.
  void ReportUnhealthy();

 private:
  HealthPort();

  std::unique_ptr<grpc::CallbackGenericService> unimplemented_;
  std::unique_ptr<grpc::Server> grpc_;
};

// OK if the health service at `address` reports SERVING within a few seconds.
absl::Status ProbeHealth(const std::string& address);

}  // namespace variate::server

#endif  // VARIATE_SERVER_HEALTH_PORT_H_
