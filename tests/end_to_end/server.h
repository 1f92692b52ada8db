// A real server process for a test.
#ifndef VARIATE_TESTS_END_TO_END_SERVER_H_
#define VARIATE_TESTS_END_TO_END_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/end_to_end/workspace.h"
#include "variate/client/client.h"

namespace variate::testing {

// The value of a call that must succeed. An exception fails the test with the call's error.
template <typename T>
T Must(absl::StatusOr<T> result) {
  return std::move(result).value();
}

// VARIATE_TEST_BACKEND, or "cpu".
std::string BackendUnderTest();

struct ServerOptions {
  std::string state = ".state";
  std::string listen = "127.0.0.1:0";
  std::string backend = BackendUnderTest();
  std::string flags = {};
  // Whether it starts again on the port that the system chose.
  bool keeps_port = false;
};

class Server {
 public:
  // Starts it, and points the workspace's commands at it.
  explicit Server(Workspace& workspace, ServerOptions options = {});

  // Starts it again after `Stop`, and waits until it listens.
  void Start();
  // The same without waiting.
  void Spawn();
  Outcome Stop(int signal) { return process().Stop(signal); }

  const std::string& address() const { return address_; }
  uint16_t port() const;
  pid_t pid() { return process().pid(); }
  // A field of /proc/PID/status, such as "VmHWM".
  uint64_t MemoryBytes(const std::string& field);
  // Connects with `options`, whose server is replaced.
  client::Client Connect(client::ClientOptions options = {}) const;

 private:
  Process& process() { return *process_; }

  Workspace& workspace_;
  ServerOptions options_;
  std::unique_ptr<Process> process_;
  std::string address_;
};

// Each test has a fresh server, a client, and a folder in which commands reach that server.
class WithServer : public ::testing::Test {
 protected:
  // The standard output of a command that must succeed.
  std::string Shell(const std::string& command) const;
  uint64_t OffsetOf(const std::string& id) { return Must(client_.GetStream(id)).next.offset; }

  Workspace workspace_;
  Server server_{workspace_};
  client::Client client_ = server_.Connect();
};

// The values of `bits` as uint64, computed here from the counter layout.
std::vector<uint64_t> ExpectedBits(const Address& address, size_t count);

// Whether the ranges cover [0, end) with no gap or overlap.
::testing::AssertionResult Tile(std::vector<client::Range> ranges, uint64_t end);

// Matches the outcome of a command that printed no result and named the cause.
inline auto FailsWith(const std::string& cause) {
  return ::testing::AllOf(::testing::Field("status", &Outcome::status, ::testing::AnyOf(1, 2)),
                          ::testing::Field("out", &Outcome::out, ""),
                          ::testing::Field("err", &Outcome::err, ::testing::HasSubstr(cause)));
}

}  // namespace variate::testing

#endif  // VARIATE_TESTS_END_TO_END_SERVER_H_
