// A plain gRPC client, with no retries, that keeps gRPC's headers out of the tests.
#ifndef VARIATE_TESTS_SERVER_RPC_TEST_CLIENT_H_
#define VARIATE_TESTS_SERVER_RPC_TEST_CLIENT_H_

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace variate::server {

struct Caller {
  std::string token = {};
  // PEM. With no authority, the connection is plaintext.
  std::string authority = {};
  std::string certificate = {};
  std::string private_key = {};
  // A small, fixed flow-control window, so that a call that is not read stalls at once.
  bool small_window = false;
};

// Destroying a call cancels it.
class TestCall {
 public:
  virtual ~TestCall() = default;

  virtual void Write(std::string_view bytes) = 0;
  virtual void WritesDone() = 0;
  virtual std::optional<std::string> ReadBytes() = 0;
  // Reads and drops what is left. The status carries the reason of its `ErrorInfo`.
  virtual absl::Status Finish() = 0;

  template <typename Response>
  std::optional<Response> Read() {
    const std::optional<std::string> bytes = ReadBytes();
    Response response;
    if (!bytes || !response.ParseFromString(*bytes)) return std::nullopt;
    return response;
  }
};

// Each client has a connection of its own.
class TestClient {
 public:
  explicit TestClient(const std::string& address, const Caller& caller = {});

  // The path of the method that takes this request.
  static std::string PathOf(const google::protobuf::Descriptor& request);

  std::unique_ptr<TestCall> Open(
      const std::string& path, std::chrono::milliseconds deadline = std::chrono::minutes(2)) const;

  // Opens the request's method and sends it as the only message.
  std::unique_ptr<TestCall> Start(
      const google::protobuf::Message& request,
      std::chrono::milliseconds deadline = std::chrono::minutes(2)) const;

  template <typename Response>
  absl::StatusOr<std::vector<Response>> CallForAll(const google::protobuf::Message& request) const {
    const std::unique_ptr<TestCall> call = Start(request);
    std::vector<Response> responses;
    while (std::optional<Response> response = call->Read<Response>()) {
      responses.push_back(*std::move(response));
    }
    if (absl::Status status = call->Finish(); !status.ok()) return status;
    return responses;
  }

  // The last response.
  template <typename Response>
  absl::StatusOr<Response> Call(const google::protobuf::Message& request) const {
    const absl::StatusOr<std::vector<Response>> responses = CallForAll<Response>(request);
    if (!responses.ok()) return responses.status();
    return responses->at(responses->size() - 1);
  }

  absl::Status Try(const google::protobuf::Message& request) const {
    return Start(request)->Finish();
  }

  // By the standard health service.
  absl::StatusOr<bool> IsServing() const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string token_;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_RPC_TEST_CLIENT_H_
