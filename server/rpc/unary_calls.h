// Carries calls with one request and one response. Unknown fields are refused here.
#ifndef VARIATE_SERVER_RPC_UNARY_CALLS_H_
#define VARIATE_SERVER_RPC_UNARY_CALLS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "google/protobuf/message.h"
#include "server/rpc/check.h"

namespace variate::server {

// It queues nothing, so it serves a tenant that is at its limit of requests too.
grpc::ServerUnaryReactor* ServeAtOnce(
    Runtime& runtime, grpc::CallbackServerContext& context,
    const google::protobuf::Message& request,
    absl::FunctionRef<absl::Status(const std::string& tenant)> answer);

// For an answer that takes milliseconds. gRPC keeps the request and the response until then.
grpc::ServerUnaryReactor* ServeOnWorker(Runtime& runtime, grpc::CallbackServerContext& context,
                                        const google::protobuf::Message& request,
                                        std::function<absl::Status(Check&)> answer);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_UNARY_CALLS_H_
