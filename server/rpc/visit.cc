#include "server/rpc/visit.h"

#include <grpc/grpc_security_constants.h>

#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/errors.h"
#include "server/telemetry/log.h"

namespace variate::server {
namespace {

// A message can quote a program's names. It travels twice, escaped, in metadata of which a stock
// client takes 8 KiB.
constexpr size_t kMaxMessageBytes = 1500;

std::string_view HeaderOf(const grpc::CallbackServerContext& context, const char* name) {
  const auto& metadata = context.client_metadata();
  const auto header = metadata.find(name);
  return header == metadata.end() ? ""
                                  : std::string_view(header->second.data(), header->second.size());
}

// UNAVAILABLE sends the client on to another replica.
absl::Status CheckValuesVersion(const grpc::CallbackServerContext& context) {
  const std::string_view wanted = HeaderOf(context, "variate-values-version");
  if (wanted.empty() || wanted == absl::AlphaNum(kValuesVersion).Piece()) return absl::OkStatus();
  return WithReason(
      absl::UnavailableError(absl::StrCat("the client began under values_version ", Quoted(wanted),
                                          " and this server has ", kValuesVersion,
                                          ", whose values differ: connect anew to go on")),
      "VALUES_VERSION_MISMATCH");
}

absl::StatusOr<std::string> TenantOfToken(const TokenFile& tokens,
                                          const grpc::CallbackServerContext& context) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view value = HeaderOf(context, "authorization");
  if (!absl::StartsWithIgnoreCase(value, kScheme)) {
    return absl::UnauthenticatedError(
        "the server needs a token, sent as \"authorization: Bearer TOKEN\"");
  }
  std::optional<std::string> tenant = tokens.TenantOf(value.substr(kScheme.size()));
  if (!tenant) return absl::UnauthenticatedError("the server does not know this token");
  return *std::move(tenant);
}

absl::StatusOr<std::string> TenantOfCertificate(const grpc::CallbackServerContext& context) {
  const std::vector<grpc::string_ref> names =
      context.auth_context()->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  std::string tenant = names.empty() ? "" : std::string(names[0].data(), names[0].size());
  if (IsTenantName(tenant)) return tenant;
  return absl::UnauthenticatedError("the common name of the client's certificate, " +
                                    Quoted(tenant) + ", is not allowed as a tenant's name");
}

absl::StatusOr<std::string> Authenticate(const Runtime& runtime,
                                         const grpc::CallbackServerContext& context) {
  if (runtime.tokens) return TenantOfToken(*runtime.tokens, context);
  if (runtime.verifies_client_certificates) return TenantOfCertificate(context);
  return std::string(kDefaultTenant);
}

// A message whose fields 1 and 2 are strings. gRPC's C++ package ships no code for `google.rpc`.
std::string EncodePair(std::string_view first, std::string_view second) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(1, first);
  fields.AddLengthDelimited(2, second);
  std::string bytes;
  (void)fields.SerializeToString(&bytes);
  return bytes;
}

// google.rpc.Status{code, message, details: Any{type_url, value: ErrorInfo{reason, domain}}}
std::string EncodeDetails(const absl::Status& status, std::string_view message) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddVarint(1, status.raw_code());
  fields.AddLengthDelimited(2, message);
  fields.AddLengthDelimited(3, EncodePair("type.googleapis.com/google.rpc.ErrorInfo",
                                          EncodePair(ReasonOf(status), "variate")));
  std::string bytes;
  (void)fields.SerializeToString(&bytes);
  return bytes;
}

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const std::string message = Shortened(status.message(), kMaxMessageBytes);
  return {static_cast<grpc::StatusCode>(status.code()), message, EncodeDetails(status, message)};
}

absl::Status Abandoned(const grpc::CallbackServerContext& context) {
  return std::chrono::system_clock::now() >= context.deadline()
             ? absl::DeadlineExceededError("the call's deadline has passed")
             : absl::CancelledError("the call was cancelled");
}

Visit::Visit(Runtime& runtime, std::string_view request_type)
    : runtime_(runtime), method_(absl::StripSuffix(request_type, "Request")) {}

absl::Status Visit::Identify(const grpc::CallbackServerContext& context) {
  ABSL_ASSIGN_OR_RETURN(tenant_, Authenticate(runtime_, context));
  ABSL_RETURN_IF_ERROR(CheckValuesVersion(context));
  return runtime_.admission.status();
}

absl::Status Visit::Admit(const grpc::CallbackServerContext& context, size_t bytes) {
  ABSL_RETURN_IF_ERROR(Identify(context));
  ABSL_ASSIGN_OR_RETURN(ticket_, runtime_.admission.Admit(tenant_, bytes));
  return absl::OkStatus();
}

void Visit::Record(const absl::Status& status) const {
  runtime_.metrics.CountRequest(method_, status.code(), age());
  if (!IsLogged(LogLevel::kDebug)) return;
  Log(LogLevel::kDebug, "request",
      {{"method", method_},
       {"tenant", tenant_},
       {"code", absl::StatusCodeToString(status.code())},
       {"message", Shortened(status.message(), kMaxMessageBytes)},
       {"microseconds", std::chrono::round<std::chrono::microseconds>(age()).count()}});
}

grpc::Status Visit::Conclude(const absl::Status& status) const {
  Record(status);
  return ToGrpc(status);
}

}  // namespace variate::server
