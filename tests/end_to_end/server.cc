#include "tests/end_to_end/server.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"

namespace variate::testing {

std::string BackendUnderTest() {
  const char* backend = std::getenv("VARIATE_TEST_BACKEND");
  return backend == nullptr ? "cpu" : backend;
}

Server::Server(Workspace& workspace, ServerOptions options)
    : workspace_(workspace), options_(std::move(options)) {
  Start();
}

void Server::Spawn() {
  process_ = std::make_unique<Process>(
      workspace_, absl::StrCat("exec variate-server --metrics-listen off --state ", options_.state,
                               " --listen ", options_.listen, " --backend ", options_.backend, " ",
                               options_.flags));
}

void Server::Start() {
  constexpr std::string_view kReady = "listening on ";
  Spawn();
  const auto listens = [&] {
    const std::string out = process().out();
    const size_t start = out.find(kReady);
    const size_t end = out.find('\n', start);
    if (end == std::string::npos) return false;
    address_ = out.substr(start + kReady.size(), end - start - kReady.size());
    return true;
  };
  if (!Eventually([&] { return listens() || process().HasEnded(); }) || process().HasEnded()) {
    throw std::runtime_error("the server did not start: " + Stop(SIGKILL).err);
  }
  if (options_.keeps_port) options_.listen = address_;
  workspace_.environment["VARIATE_SERVER"] = address_;
}

uint16_t Server::port() const { return std::stoi(address_.substr(address_.rfind(':') + 1)); }

uint64_t Server::MemoryBytes(const std::string& field) {
  const std::string status = workspace_.Read(absl::StrCat("/proc/", process().pid(), "/status"));
  return std::stoull(status.substr(status.find(field + ":") + field.size() + 1)) << 10;
}

client::Client Server::Connect(client::ClientOptions options) const {
  options.server = address_;
  return Must(client::Client::Connect(options));
}

std::string WithServer::Shell(const std::string& command) const {
  const Outcome outcome = workspace_.Run(command);
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
  return outcome.out;
}

std::vector<uint64_t> ExpectedBits(const Address& address, size_t count) {
  std::vector<uint64_t> values(count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t offset = address.offset + i;
    const Block block =
        Philox(Counter(offset / 2, address.subsequence, Tag::kTwoWords), address.seed);
    values[i] = uint64_t{block.word[offset % 2 * 2 + 1]} << 32 | block.word[offset % 2 * 2];
  }
  return values;
}

::testing::AssertionResult Tile(std::vector<client::Range> ranges, uint64_t end) {
  std::ranges::sort(ranges, {}, [](const client::Range& range) { return range.address.offset; });
  uint64_t next = 0;
  for (const client::Range& range : ranges) {
    if (range.address.offset != next) {
      return ::testing::AssertionFailure()
             << "a range starts at " << range.address.offset << ", and the last ended at " << next;
    }
    next += range.count;
  }
  if (next == end) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the ranges end at " << next << ", not at " << end;
}

}  // namespace variate::testing
