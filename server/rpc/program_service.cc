#include <memory>
#include <type_traits>

#include "absl/status/status_macros.h"
#include "kernels/program/ir.h"
#include "server/rpc/fields.h"
#include "server/rpc/services.h"
#include "server/rpc/unary_calls.h"
#include "variate/v1/programs.grpc.pb.h"

namespace variate::server {
namespace {

void WriteNumber(program::Type type, uint64_t bits, v1::Number& out) {
  program::VisitType(type, [&]<typename T>(T) {
    const T value = program::FromBits<T>(bits);
    if constexpr (std::is_same_v<T, bool>) {
      out.set_truth(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      out.set_real(value);
    } else if (std::in_range<int64_t>(value)) {
      out.set_integer(value);
    } else {
      out.set_unsigned_integer(value);
    }
  });
}

void WriteDeclarations(const program::Program& program, v1::CheckProgramResponse& response) {
  for (const program::Parameter& parameter : program.parameters) {
    v1::ProgramParameter& out = *response.add_parameters();
    out.set_name(parameter.name);
    out.set_dtype(static_cast<v1::Dtype>(parameter.type));
    if (parameter.fallback) {
      WriteNumber(parameter.type, *parameter.fallback, *out.mutable_default_value());
    }
  }
  for (const program::Input& input : program.inputs) {
    v1::ProgramInput& out = *response.add_inputs();
    out.set_name(input.name);
    out.set_dtype(static_cast<v1::Dtype>(input.type));
    for (const auto& size : input.shape) out.add_shape(size ? static_cast<int64_t>(*size) : -1);
  }
  for (const program::Output& output : program.outputs) {
    WriteField({output.name, DtypeOf(output.type), output.shape}, *response.add_outputs());
  }
}

class ProgramService final : public v1::ProgramService::CallbackService {
 public:
  explicit ProgramService(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerUnaryReactor* CheckProgram(grpc::CallbackServerContext* context,
                                         const v1::CheckProgramRequest* request,
                                         v1::CheckProgramResponse* response) override {
    return ServeOnWorker(runtime_, *context, *request, [=](const Check& check) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const auto cached, check.runtime.programs.Get(request->text()));
      WriteDeclarations(*cached->program, *response);
      return absl::OkStatus();
    });
  }

 private:
  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeProgramService(Runtime& runtime) {
  return std::make_unique<ProgramService>(runtime);
}

}  // namespace variate::server
