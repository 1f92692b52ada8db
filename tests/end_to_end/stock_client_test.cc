// The server as a client sees it that has only gRPC and the .proto files.
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/unknown_field_set.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/end_to_end/server.h"
#include "variate/v1/samples.grpc.pb.h"

namespace variate::testing {
namespace {

using google::protobuf::UnknownFieldSet;

// The occurrences of a field that holds a string or a message.
std::vector<std::string> Field(const std::string& message, int number) {
  UnknownFieldSet fields;
  EXPECT_TRUE(fields.ParseFromString(message));
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) values.emplace_back(fields.field(i).length_delimited());
  }
  return values;
}

std::string MessageWith(int number, std::string_view value) {
  UnknownFieldSet fields;
  fields.AddLengthDelimited(number, value);
  std::string message;
  EXPECT_TRUE(fields.SerializeToString(&message));
  return message;
}

class StockClient : public WithServer {
 protected:
  // gRPC installs no stubs for health and reflection, so their messages are handled as bytes.
  std::string Ask(const std::string& method, const std::string& request) {
    grpc::CompletionQueue events;
    grpc::ClientContext context;
    const grpc::Slice slice(request);
    const auto call = grpc::GenericStub(channel_).PrepareUnaryCall(
        &context, method, grpc::ByteBuffer(&slice, 1), &events);
    call->StartCall();
    grpc::ByteBuffer response;
    grpc::Status status;
    call->Finish(&response, &status, nullptr);
    void* tag = nullptr;
    bool ok = false;
    grpc::Slice bytes;
    EXPECT_TRUE(events.Next(&tag, &ok) && status.ok() && response.DumpToSingleSlice(&bytes).ok())
        << status.error_message();
    return {bytes.begin(), bytes.end()};
  }

  const std::shared_ptr<grpc::Channel> channel_ =
      grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials());
};

TEST_F(StockClient, ReceivesADrawBeyondEveryMessageLimit) {
  constexpr uint64_t kCount = 1'382'393'499;
  v1::SampleRequest request;
  request.mutable_source()->mutable_distribution()->mutable_uniform();
  request.mutable_source()->set_dtype(v1::DTYPE_FLOAT32);
  request.mutable_origin()->mutable_address()->set_seed(1);
  request.set_count(kCount);
  grpc::ClientContext context;
  const auto reader = v1::SampleService::NewStub(channel_)->Sample(&context, request);
  uint64_t received = 0;
  absl::Cord last;
  for (v1::SampleResponse chunk; reader->Read(&chunk); received += chunk.count()) {
    ASSERT_EQ(chunk.address().offset(), received);
    ASSERT_EQ(chunk.values().size(), chunk.count() * sizeof(float));
    last = chunk.values();
  }
  EXPECT_TRUE(reader->Finish().ok());
  EXPECT_EQ(received, kCount);

  std::vector<float> tail(last.size() / sizeof(float));
  Must(client_.Draw(client::Distribution("uniform"), client::FromSeed(1, kCount - tail.size()),
                    tail));
  EXPECT_TRUE(last == std::string_view(reinterpret_cast<const char*>(tail.data()), last.size()));
}

TEST_F(StockClient, FindsTheServerHealthy) {
  // Field 1, `status`, is 1, SERVING.
  EXPECT_EQ(Ask("/grpc.health.v1.Health/Check", ""), "\x08\x01");
}

// The field numbers are those of grpc/reflection/v1/reflection.proto.
TEST_F(StockClient, LearnsTheApiByReflection) {
  const std::string method = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
  std::vector<std::string> services;
  for (const std::string& service : Field(Field(Ask(method, MessageWith(7, "*")), 6).at(0), 1)) {
    services.push_back(Field(service, 1).at(0));
  }
  EXPECT_THAT(services,
              ::testing::IsSupersetOf({"variate.v1.ReduceService", "variate.v1.SampleService",
                                       "variate.v1.ServerService", "variate.v1.StreamService"}));
  google::protobuf::FileDescriptorProto file;
  ASSERT_TRUE(file.ParseFromString(
      Field(Field(Ask(method, MessageWith(4, "variate.v1.SampleService")), 4).at(0), 1).at(0)));
  EXPECT_EQ(file.service(0).method(0).input_type(), ".variate.v1.SampleRequest");
}

}  // namespace
}  // namespace variate::testing
