#include <memory>

#include "server/rpc/array_requests.h"
#include "server/rpc/job_call.h"
#include "server/rpc/services.h"
#include "server/rpc/unary_calls.h"
#include "server/rpc/upload_call.h"
#include "variate/v1/arrays.grpc.pb.h"

namespace variate::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

class ArrayService final : public v1::ArrayService::CallbackService {
 public:
  explicit ArrayService(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerReadReactor<v1::UploadArrayRequest>* UploadArray(
      Context* context, v1::UploadArrayResponse* response) override {
    return UploadCall::Begin(runtime_, *context, *response);
  }

  grpc::ServerWriteReactor<v1::FillArraysResponse>* FillArrays(
      Context* context, const v1::FillArraysRequest* request) override {
    return JobCall<v1::FillArraysRequest, v1::FillArraysResponse>::Begin(runtime_, *context,
                                                                         *request);
  }

  Reactor* GetArray(Context* context, const v1::GetArrayRequest* request,
                    v1::GetArrayResponse* response) override {
    return ServeAtOnce(runtime_, *context, *request, [&](const std::string& tenant) {
      return server::GetArray(runtime_, tenant, *request, *response);
    });
  }

  Reactor* ListArrays(Context* context, const v1::ListArraysRequest* request,
                      v1::ListArraysResponse* response) override {
    return ServeAtOnce(runtime_, *context, *request, [&](const std::string& tenant) {
      return server::ListArrays(runtime_, tenant, *request, *response);
    });
  }

  Reactor* DeleteArray(Context* context, const v1::DeleteArrayRequest* request,
                       v1::DeleteArrayResponse* /*response*/) override {
    return ServeOnWorker(runtime_, *context, *request,
                         [request](Check& check) { return server::DeleteArray(check, *request); });
  }

 private:
  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeArrayService(Runtime& runtime) {
  return std::make_unique<ArrayService>(runtime);
}

}  // namespace variate::server
