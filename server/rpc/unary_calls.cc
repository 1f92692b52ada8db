#include "server/rpc/unary_calls.h"

#include <memory>
#include <utility>

#include "server/rpc/fields.h"
#include "server/rpc/visit.h"

namespace variate::server {
namespace {

struct WorkerCall {
  Runtime& runtime;
  grpc::CallbackServerContext& context;
  grpc::ServerUnaryReactor* reactor;
  Visit visit;
  std::function<absl::Status(Check&)> answer;
};

void AnswerLater(const std::shared_ptr<WorkerCall>& call) {
  call->runtime.workers.Run(WorkerPool::kBrief, call->visit.tenant(), [call] {
    Check check = {.runtime = call->runtime, .tenant = call->visit.tenant(), .again = [call] {
                     AnswerLater(call);
                   }};
    const absl::Status status =
        call->context.IsCancelled() ? Abandoned(call->context) : call->answer(check);
    if (check.wait == Check::Wait::kNone) call->reactor->Finish(call->visit.Conclude(status));
  });
}

}  // namespace

grpc::ServerUnaryReactor* ServeAtOnce(
    Runtime& runtime, grpc::CallbackServerContext& context,
    const google::protobuf::Message& request,
    absl::FunctionRef<absl::Status(const std::string& tenant)> answer) {
  Visit visit(runtime, request.GetDescriptor()->name());
  absl::Status status = visit.Identify(context);
  if (status.ok()) status = RefuseUnknownFields(request);
  if (status.ok()) status = answer(visit.tenant());
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  reactor->Finish(visit.Conclude(status));
  return reactor;
}

grpc::ServerUnaryReactor* ServeOnWorker(Runtime& runtime, grpc::CallbackServerContext& context,
                                        const google::protobuf::Message& request,
                                        std::function<absl::Status(Check&)> answer) {
  const auto call = std::make_shared<WorkerCall>(runtime, context, context.DefaultReactor(),
                                                 Visit(runtime, request.GetDescriptor()->name()),
                                                 std::move(answer));
  absl::Status status = call->visit.Admit(context, request.ByteSizeLong());
  if (status.ok()) status = RefuseUnknownFields(request);
  if (status.ok()) {
    AnswerLater(call);
  } else {
    call->reactor->Finish(call->visit.Conclude(status));
  }
  return call->reactor;
}

}  // namespace variate::server
