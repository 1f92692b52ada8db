#include "tests/server/rpc/test_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/errors.h"

namespace variate::server {
namespace {

std::string FieldOf(const std::string& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(message)) return "";
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) return std::string(fields.field(i).length_delimited());
  }
  return "";
}

absl::Status FromGrpc(const grpc::Status& wire) {
  absl::Status status(static_cast<absl::StatusCode>(wire.error_code()), wire.error_message());
  const std::string detail = FieldOf(wire.error_details(), 3);
  if (FieldOf(detail, 1) != "type.googleapis.com/google.rpc.ErrorInfo") return status;
  return WithReason(status, FieldOf(FieldOf(detail, 2), 1));
}

class GenericCall final : public TestCall {
 public:
  GenericCall(const std::shared_ptr<grpc::Channel>& channel, const std::string& path,
              const std::string& token, std::chrono::milliseconds deadline) {
    if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
    context_.set_deadline(std::chrono::system_clock::now() + deadline);
    stream_ = grpc::GenericStub(channel).PrepareCall(&context_, path, &queue_);
    stream_->StartCall(this);
    Await();
  }

  ~GenericCall() override {
    context_.TryCancel();
    queue_.Shutdown();
    Await();
  }

  void Write(std::string_view bytes) override {
    const grpc::Slice slice(bytes.data(), bytes.size());
    stream_->Write(grpc::ByteBuffer(&slice, 1), this);
    Await();
  }

  void WritesDone() override {
    stream_->WritesDone(this);
    Await();
  }

  std::optional<std::string> ReadBytes() override {
    if (ended_) return std::nullopt;
    grpc::ByteBuffer buffer;
    grpc::Slice slice;
    stream_->Read(&buffer, this);
    ended_ = !Await();
    if (ended_) return std::nullopt;
    if (!buffer.DumpToSingleSlice(&slice).ok()) return "";
    return std::string(slice.begin(), slice.end());
  }

  absl::Status Finish() override {
    while (ReadBytes()) continue;
    grpc::Status status;
    stream_->Finish(&status, this);
    Await();
    return FromGrpc(status);
  }

 private:
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  bool ended_ = false;
};

}  // namespace

TestClient::TestClient(const std::string& address, const Caller& caller) : token_(caller.token) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, caller.small_window ? 0 : 1);
  channel_ = grpc::CreateCustomChannel(
      address,
      caller.authority.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({caller.authority, caller.private_key, caller.certificate}),
      arguments);
}

std::string TestClient::PathOf(const google::protobuf::Descriptor& request) {
  return absl::StrCat("/", request.file()->service(0)->full_name(), "/",
                      absl::StripSuffix(request.name(), "Request"));
}

std::unique_ptr<TestCall> TestClient::Open(const std::string& path,
                                           std::chrono::milliseconds deadline) const {
  return std::make_unique<GenericCall>(channel_, path, token_, deadline);
}

std::unique_ptr<TestCall> TestClient::Start(const google::protobuf::Message& request,
                                            std::chrono::milliseconds deadline) const {
  std::unique_ptr<TestCall> call = Open(PathOf(*request.GetDescriptor()), deadline);
  call->Write(request.SerializeAsString());
  call->WritesDone();
  return call;
}

absl::StatusOr<bool> TestClient::IsServing() const {
  const std::unique_ptr<TestCall> call = Open("/grpc.health.v1.Health/Check");
  call->Write("");
  call->WritesDone();
  const std::optional<std::string> response = call->ReadBytes();
  ABSL_RETURN_IF_ERROR(call->Finish());
  return response == "\x08\x01";  // status: SERVING
}

}  // namespace variate::server
