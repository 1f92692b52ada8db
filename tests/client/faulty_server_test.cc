// A server that breaks the protocol gets an error, and cannot write outside the caller's array.
#include <array>
#include <functional>

#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "variate/client/client.h"
#include "variate/v1/samples.grpc.pb.h"
#include "variate/v1/server.grpc.pb.h"

namespace variate::client {
namespace {

// Answers any request with four uint32 values, after a test has tampered with the answer.
class FaultyServer : public ::testing::Test,
                     public v1::SampleService::Service,
                     public v1::ServerService::Service {
 protected:
  FaultyServer() {
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
                  .RegisterService(static_cast<v1::SampleService::Service*>(this))
                  .RegisterService(static_cast<v1::ServerService::Service*>(this))
                  .BuildAndStart();
  }

  absl::StatusCode DrawFour(bool merge) {
    Client client = Client::Connect({.server = "127.0.0.1:" + std::to_string(port_),
                                     .merge_small_draws = merge})
                        .value();
    std::array<uint32_t, 8> memory = {};
    const auto range = client.Draw(Distribution("bits"), FromSeed(1), std::span(memory).first(4));
    EXPECT_EQ(memory[4], 0);
    return range.status().code();
  }

  std::function<void(v1::SampleResponse& second_chunk)> tamper_with_chunk_ = [](auto&) {};
  std::function<void(v1::DrawResponse&)> tamper_with_answer_ = [](auto&) {};

 private:
  grpc::Status GetServerInfo(grpc::ServerContext* /*context*/,
                             const v1::GetServerInfoRequest* /*request*/,
                             v1::GetServerInfoResponse* response) override {
    response->mutable_limits()->set_message_bytes(1024);
    response->mutable_limits()->set_draws_per_message(1);
    response->mutable_limits()->set_draw_bytes_per_message(1024);
    return grpc::Status::OK;
  }

  grpc::Status Sample(grpc::ServerContext* /*context*/, const v1::SampleRequest* /*request*/,
                      grpc::ServerWriter<v1::SampleResponse>* writer) override {
    v1::SampleResponse chunk;
    chunk.set_dtype(v1::DTYPE_UINT32);
    chunk.set_count(2);
    chunk.set_values(std::string(8, 'x'));
    writer->Write(chunk);
    chunk.mutable_address()->set_offset(2);
    tamper_with_chunk_(chunk);
    writer->Write(chunk);
    return grpc::Status::OK;
  }

  grpc::Status Draw(grpc::ServerContext* /*context*/,
                    grpc::ServerReaderWriter<v1::DrawResponse, v1::DrawRequest>* stream) override {
    for (v1::DrawRequest request; stream->Read(&request);) {
      v1::DrawResponse response;
      response.add_results()->set_dtype(v1::DTYPE_UINT32);
      response.set_values(std::string(16, 'x'));
      tamper_with_answer_(response);
      stream->Write(response);
    }
    return grpc::Status::OK;
  }

  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(FaultyServer, AChunkThatIsNotTheNextIsDataLoss) {
  ASSERT_EQ(DrawFour(/*merge=*/false), absl::StatusCode::kOk);
  const auto resize = [](uint64_t count, size_t bytes) {
    return [=](v1::SampleResponse& chunk) {
      chunk.set_count(count);
      chunk.set_values(std::string(bytes, 'x'));
    };
  };
  const decltype(tamper_with_chunk_) faults[] = {
      resize(3, 12),
      resize(2, 12),
      resize(1, 4),
      [](auto& chunk) { chunk.mutable_address()->set_offset(0); },
      [](auto& chunk) { chunk.mutable_address()->set_values_version(2); },
      [](auto& chunk) { chunk.set_dtype(v1::DTYPE_FLOAT32); },
  };
  for (const auto& fault : faults) {
    tamper_with_chunk_ = fault;
    EXPECT_EQ(DrawFour(/*merge=*/false), absl::StatusCode::kDataLoss) << &fault - faults;
  }
}

TEST_F(FaultyServer, AnAnswerWithoutTheValuesIsDataLoss) {
  ASSERT_EQ(DrawFour(/*merge=*/true), absl::StatusCode::kOk);
  const decltype(tamper_with_answer_) faults[] = {
      [](auto& answer) { answer.clear_results(); },
      [](auto& answer) { answer.add_results(); },
      [](auto& answer) { answer.mutable_results(0)->set_values_start(1); },
      [](auto& answer) { answer.mutable_results(0)->set_dtype(v1::DTYPE_UINT64); },
  };
  for (const auto& fault : faults) {
    tamper_with_answer_ = fault;
    EXPECT_EQ(DrawFour(/*merge=*/true), absl::StatusCode::kDataLoss) << &fault - faults;
  }
}

}  // namespace
}  // namespace variate::client
