// A real server on loopback, in the test's process. VARIATE_TEST_BACKEND picks cpu or cuda.
#ifndef VARIATE_TESTS_SERVER_RPC_SERVER_FIXTURE_H_
#define VARIATE_TESTS_SERVER_RPC_SERVER_FIXTURE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/text_format.h"
#include "server/server.h"
#include "tests/server/rpc/test_client.h"
#include "tests/server/status_matchers.h"
#include "tests/server/temporary_folder.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/samples.pb.h"
#include "variate/v1/server.pb.h"
#include "variate/v1/streams.pb.h"

namespace variate::server {

// Parses the text format.
template <typename Message>
Message Text(std::string_view text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// Requests for standard normals. `rest` gives the other fields.
v1::SampleRequest SampleNormals(std::string_view rest);
v1::ReduceRequest SumNormals(std::string_view rest);

// `rest` gives the other fields, also those of the program.
template <typename Request>
Request WithProgram(std::string_view text, std::string_view rest) {
  auto request = Text<Request>(rest);
  request.mutable_source()->mutable_program()->set_text(text);
  return request;
}

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// The bytes that the CPU backend makes, with no server.
std::string ValuesOf(const DistributionSource& source, const Address& address, uint64_t count);
std::string NormalsAt(uint64_t seed, uint64_t offset, uint64_t count);

// Polls for up to a minute.
bool Eventually(const std::function<bool()>& condition);

// What the backend returns in place of doing its work, unless it is OK.
struct Faults {
  std::atomic<absl::StatusCode> prepare = absl::StatusCode::kOk;
  std::atomic<absl::StatusCode> allocate = absl::StatusCode::kOk;
  std::atomic<absl::StatusCode> launch = absl::StatusCode::kOk;
  // These calls wait while they are set. A slow program is one whose first output is named "slow".
  // A distribution with the shape 12345 is slow too.
  std::atomic<bool> stalls_slow_programs = false;
  std::atomic<bool> stalls_launches = false;
  // The slow programs that have had to wait.
  std::atomic<int> stalled = 0;
  // What `Allocate` has given out and is not yet freed.
  std::atomic<int64_t> host_bytes = 0;
  std::atomic<int64_t> device_bytes = 0;
};

class ServerFixture : public testing::Test {
 protected:
  ServerFixture();

  // Stops the server, if there is one, and starts another from `options_`.
  absl::Status Start(const Caller& caller = {});
  // `Start`, with the stream "a" on seed 7.
  void StartWithStream();

  const TestClient& client() const { return *client_; }
  // The chunks' values, once their addresses and counts are seen to fit together.
  absl::StatusOr<std::string> Sample(const v1::SampleRequest& request) const;
  uint64_t OffsetOf(std::string_view id) const;
  v1::GetServerInfoResponse Info() const;
  v1::ListJobsResponse Jobs() const;
  // The value of one series, such as `variate_samples_total`, by HTTP.
  std::optional<double> Metric(std::string_view series) const;
  // Whether every request has ended and given back its memory.
  bool BecomesIdle() const;

  TemporaryFolder folder_;
  ServerOptions options_;
  Faults faults_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<TestClient> client_;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_RPC_SERVER_FIXTURE_H_
