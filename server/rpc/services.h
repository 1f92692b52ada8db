// The services of proto/variate/v1. The runtime must outlive each.
#ifndef VARIATE_SERVER_RPC_SERVICES_H_
#define VARIATE_SERVER_RPC_SERVICES_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace variate::server {

struct Runtime;

std::unique_ptr<grpc::Service> MakeSampleService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeReduceService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeProgramService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeMcmcService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeArrayService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeStreamService(Runtime& runtime);
std::unique_ptr<grpc::Service> MakeServerService(Runtime& runtime);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_SERVICES_H_
