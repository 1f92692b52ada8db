// What happens to every request as it arrives and as it ends.
#ifndef VARIATE_SERVER_RPC_VISIT_H_
#define VARIATE_SERVER_RPC_VISIT_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/rpc/runtime.h"

namespace variate::server {

// With `google.rpc.ErrorInfo` in the details.
grpc::Status ToGrpc(const absl::Status& status);

// Why a call ended before its answer.
absl::Status Abandoned(const grpc::CallbackServerContext& context);

// One call, or one message of a `Draw` call. It counts as open until it is destroyed.
class Visit {
 public:
  // `request_type` is a descriptor's name, such as "SampleRequest".
  Visit(Runtime& runtime, std::string_view request_type);

  // Finds the caller's tenant, and checks that the server is still serving.
  absl::Status Identify(const grpc::CallbackServerContext& context);
  // `Identify`, and checks that the tenant may open one more request of this size.
  absl::Status Admit(const grpc::CallbackServerContext& context, size_t bytes);

  // Requires `Admit`.
  absl::Status AlsoHolds(size_t bytes) { return runtime_.admission.Enlarge(ticket_, bytes); }

  const std::string& tenant() const { return tenant_; }
  std::string_view method() const { return method_; }
  std::chrono::duration<double> age() const { return std::chrono::steady_clock::now() - arrival_; }

  // Counts and logs the outcome.
  void Record(const absl::Status& status) const;
  // `Record`, for the status that ends a call.
  grpc::Status Conclude(const absl::Status& status) const;

 private:
  Runtime& runtime_;
  std::string_view method_;
  std::chrono::steady_clock::time_point arrival_ = std::chrono::steady_clock::now();
  std::string tenant_;
  Admission::Ticket ticket_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_VISIT_H_
