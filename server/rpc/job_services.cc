#include "server/rpc/draw_call.h"
#include "server/rpc/job_call.h"
#include "server/rpc/services.h"
#include "variate/v1/mcmc.grpc.pb.h"
#include "variate/v1/reductions.grpc.pb.h"
#include "variate/v1/samples.grpc.pb.h"

namespace variate::server {
namespace {

class SampleService final
    : public v1::SampleService::WithRawCallbackMethod_Draw<
          v1::SampleService::WithCallbackMethod_Sample<v1::SampleService::Service>> {
 public:
  explicit SampleService(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerWriteReactor<v1::SampleResponse>* Sample(grpc::CallbackServerContext* context,
                                                       const v1::SampleRequest* request) override {
    return JobCall<v1::SampleRequest, v1::SampleResponse>::Begin(runtime_, *context, *request);
  }

  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* Draw(
      grpc::CallbackServerContext* context) override {
    return DrawCall::Begin(runtime_, *context);
  }

 private:
  Runtime& runtime_;
};

class ReduceService final : public v1::ReduceService::CallbackService {
 public:
  explicit ReduceService(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerWriteReactor<v1::ReduceResponse>* Reduce(grpc::CallbackServerContext* context,
                                                       const v1::ReduceRequest* request) override {
    return JobCall<v1::ReduceRequest, v1::ReduceResponse>::Begin(runtime_, *context, *request);
  }

 private:
  Runtime& runtime_;
};

class McmcService final : public v1::McmcService::CallbackService {
 public:
  explicit McmcService(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerWriteReactor<v1::SamplePosteriorResponse>* SamplePosterior(
      grpc::CallbackServerContext* context, const v1::SamplePosteriorRequest* request) override {
    return JobCall<v1::SamplePosteriorRequest, v1::SamplePosteriorResponse>::Begin(
        runtime_, *context, *request);
  }

  grpc::ServerWriteReactor<v1::EvaluateDensityResponse>* EvaluateDensity(
      grpc::CallbackServerContext* context, const v1::EvaluateDensityRequest* request) override {
    return JobCall<v1::EvaluateDensityRequest, v1::EvaluateDensityResponse>::Begin(
        runtime_, *context, *request);
  }

 private:
  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSampleService(Runtime& runtime) {
  return std::make_unique<SampleService>(runtime);
}

std::unique_ptr<grpc::Service> MakeReduceService(Runtime& runtime) {
  return std::make_unique<ReduceService>(runtime);
}

std::unique_ptr<grpc::Service> MakeMcmcService(Runtime& runtime) {
  return std::make_unique<McmcService>(runtime);
}

}  // namespace variate::server
