// Turns the requests of `StreamService` into operations on the store.
#ifndef VARIATE_SERVER_RPC_STREAM_REQUESTS_H_
#define VARIATE_SERVER_RPC_STREAM_REQUESTS_H_

#include <string>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "server/options.h"
#include "server/rpc/fields.h"
#include "server/streams/operation.h"
#include "variate/v1/streams.pb.h"

namespace variate::server {

absl::StatusOr<Operation> OperationOf(const v1::CreateStreamRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::GetStreamRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::SeekStreamRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::ReseedStreamRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::ReserveRangeRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::DeleteStreamRequest& request, const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::ImportStreamsRequest& request,
                                      const Limits& limits);
absl::StatusOr<Operation> OperationOf(const v1::AcceptValuesVersionRequest& request,
                                      const Limits& limits);

template <typename Request>
absl::StatusOr<Message> MessageOf(const std::string& tenant, const Request& request,
                                  const Limits& limits) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(request));
  if constexpr (requires { request.id(); }) {
    ABSL_RETURN_IF_ERROR(CheckName("id", request.id(), limits));
  }
  std::vector<Operation> operations(1);
  ABSL_ASSIGN_OR_RETURN(operations.front(), OperationOf(request, limits));
  ABSL_ASSIGN_OR_RETURN(std::optional<RequestId> request_id, RequestIdOf(request));
  return Message{tenant, std::move(operations), std::move(request_id)};
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_STREAM_REQUESTS_H_
