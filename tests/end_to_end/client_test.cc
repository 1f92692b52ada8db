// The C++ client's contracts: sharing, errors and cancellation.
#include <algorithm>
#include <array>
#include <csignal>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "absl/time/clock.h"
#include "tests/end_to_end/server.h"
#include "variate/client/bit_generator.h"

namespace variate::testing {
namespace {

using absl::StatusCode;
using client::Client;
using client::Distribution;
using client::FromSeed;
using client::FromStream;
using client::Range;
using ::testing::HasSubstr;
using Words = std::vector<uint64_t>;

constexpr uint64_t kEndless = uint64_t{1} << 50;

class CppClient : public WithServer {
 protected:
  CppClient() { Must(client_.CreateStream("s", {.seed = 1})); }

  v1::Activity Activity() { return Must(client_.GetServerInfo()).activity(); }

  // Each of 64 threads draws on the stream through the client that it is given.
  void ExpectThreadsTileTheStream(const std::function<Client&(int thread)>& client_of) {
    constexpr size_t kThreads = 64;
    constexpr size_t kDraws = 50;
    std::vector<Range> ranges(kThreads * kDraws);
    const v1::Activity before = Activity();
    {
      std::vector<std::jthread> threads;
      threads.reserve(kThreads);
      for (size_t t = 0; t < kThreads; ++t) {
        threads.emplace_back([&, t] {
          for (size_t i = 0; i < kDraws; ++i) {
            Words values(1 + (t * 31 + i * 7) % 500);
            const auto range = client_of(static_cast<int>(t)).Draw(bits_, FromStream("s"), values);
            ASSERT_TRUE(range.ok()) << range.status();
            EXPECT_EQ(values, ExpectedBits(range->address, values.size()));
            ranges[t * kDraws + i] = *range;
          }
        });
      }
    }
    EXPECT_TRUE(Tile(ranges, OffsetOf("s")));
    const v1::Activity after = Activity();
    EXPECT_LT(after.launches() - before.launches(), after.slices() - before.slices());
    EXPECT_LT(after.commits() - before.commits(), ranges.size());
    EXPECT_GT(after.largest_launch(), 1);
  }

  const client::Source bits_ = Distribution("bits");
};

TEST_F(CppClient, SixtyFourClientsTileAStreamAndShareLaunches) {
  std::vector<Client> clients;
  // Unmerged, so that any sharing is the server's.
  while (clients.size() < 64) clients.push_back(server_.Connect({.merge_small_draws = false}));
  ExpectThreadsTileTheStream([&](int thread) -> Client& { return clients[thread]; });
}

TEST_F(CppClient, SixtyFourThreadsShareOneClient) {
  ExpectThreadsTileTheStream([&](int) -> Client& { return client_; });
}

TEST_F(CppClient, BenchCountsOnlyDrawsOnStreamsInACommit) {
  EXPECT_THAT(Shell("variate bench --mix seeded=3,stream --callers 1 --seconds 0.2 --json"),
              ::testing::ContainsRegex("\"requests_per_commit\": ?1(\\.0)?[^.0-9]"));
}

TEST_F(CppClient, AThousandStreamsShareLaunchesByTheHundred) {
  const auto per_launch = [&] {
    const std::string report = Shell(
        "variate bench --mix stream --streams 1000 --callers 1 --in-flight 4000 --connections 1 "
        "--seconds 0.3 | grep requests_per_launch");
    return std::stod(report.substr(report.rfind(' ')));
  };
  EXPECT_GE(per_launch(), 100);
  EXPECT_EQ(Shell("variate stream list --prefix variate-bench --json"), "{\"streams\":[\n]}\n");
  const Server unbatched(workspace_, {.state = ".unbatched", .flags = "--max-launch-requests 1"});
  EXPECT_EQ(per_launch(), 1);
}

TEST_F(CppClient, OneBadDrawFailsAlone) {
  Client client = server_.Connect({.connections = 1});
  const std::vector<std::tuple<client::Source, client::Origin, StatusCode>> cases = {
      {bits_, FromStream("s"), StatusCode::kOk},
      {bits_, FromStream("absent"), StatusCode::kNotFound},
      {bits_, FromStream("s", 1'000'000), StatusCode::kAborted},
      {bits_, FromStream("not \xff UTF-8"), StatusCode::kInvalidArgument},
      {bits_, FromStream(std::string(100'000, 'x')), StatusCode::kInvalidArgument},
      {Distribution("integers", {{"high", 0}}), FromStream("s"), StatusCode::kInvalidArgument},
      {Distribution("nothing"), FromStream("s"), StatusCode::kInvalidArgument},
  };
  std::vector<std::array<uint64_t, 3>> values(20 * cases.size());
  std::vector<std::future<absl::StatusOr<Range>>> draws(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto& [source, origin, code] = cases[i % cases.size()];
    draws[i] = client.DrawAsync(source, origin, values[i]);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const absl::Status status = draws[i].get().status();
    EXPECT_EQ(status.code(), std::get<StatusCode>(cases[i % cases.size()])) << status;
  }
  EXPECT_EQ(OffsetOf("s"), 20 * 3);
}

TEST_F(CppClient, DestructionWaitsForDrawsThatCallbacksStart) {
  std::array<uint64_t, 1> value = {};
  int finished = 0;
  std::function<void()> start;
  {
    Client client = server_.Connect();
    start = [&] {
      client.DrawAsync(bits_, FromSeed(1), value, [&](const absl::StatusOr<Range>& range) {
        EXPECT_TRUE(range.ok() && client.Draw(bits_, FromStream("s"), value).ok());
        if (++finished < 30) start();
      });
    };
    start();
  }
  EXPECT_EQ(finished, 30);
  EXPECT_EQ(OffsetOf("s"), 30);
}

TEST_F(CppClient, AnEmptyDrawReportsItsAddressAndANewSeedCanBeReplayed) {
  Words none;
  EXPECT_EQ(Must(client_.Draw(bits_, FromStream("s"), none)),
            (Range{{{.seed = 1}}, 0, Dtype::kUint64}));
  for (const size_t count : {5, 1'000'000}) {
    Words values(count);
    const Range range = Must(client_.Draw(bits_, client::FromNewSeed(), values));
    EXPECT_TRUE(values == ExpectedBits(range.address, count));
    EXPECT_NE(range.address.seed,
              Must(client_.Draw(bits_, client::FromNewSeed(), none)).address.seed);
  }
}

TEST_F(CppClient, AnAddressOfAnotherVersionIsRefused) {
  Words values(1);
  const client::VersionedAddress future = {{.seed = 1}, kValuesVersion + 1};
  EXPECT_EQ(client_.Draw(bits_, client::FromAddress(future), values).status().code(),
            StatusCode::kFailedPrecondition);
}

TEST_F(CppClient, AReductionSeesTheValuesThatADrawReturns) {
  const client::Source poisson = Distribution("poisson", {{"lam", 10.7}});
  std::vector<int32_t> values(1'000'003);
  Must(client_.Draw(poisson, FromSeed(1), values));
  const client::Reduced reduced = Must(client_.Reduce(poisson, FromStream("s"), values.size(),
                                                      {{v1::STATISTIC_SUM, v1::STATISTIC_MAX},
                                                       {{.count = 1, .low = 2.5, .high = 3.5}},
                                                       Dtype::kInt32}));
  EXPECT_EQ(reduced[v1::STATISTIC_SUM], std::accumulate(values.begin(), values.end(), 0.0));
  EXPECT_EQ(reduced[v1::STATISTIC_MAX], std::ranges::max(values));
  EXPECT_EQ(reduced.result.histogram().counts(0), std::ranges::count(values, 3));
  EXPECT_THAT(reduced[v1::STATISTIC_MEAN], ::testing::IsNan());
  EXPECT_EQ(OffsetOf("s"), values.size());
}

TEST_F(CppClient, ACallThatEndsEarlyKeepsItsRangeAndLeavesNoJob) {
  const auto draw = [&](const absl::Status& verdict, const client::CallOptions& options) {
    const auto handler = [&](const client::Chunk&) { return verdict; };
    return client_
        .DrawChunks(bits_, FromStream("s"), Dtype::kUint64, kEndless, client::Delivery::kInOrder,
                    handler, options)
        .status();
  };
  const auto reduce = [&](const client::CallOptions& options) {
    return client_.Reduce(bits_, FromSeed(1), kEndless, {{v1::STATISTIC_MAX}}, options).status();
  };
  const auto stop_on_progress = [] {
    std::stop_source stop;
    return client::CallOptions{.stop = stop.get_token(),
                               .progress = [stop](const Range&, uint64_t completed) mutable {
                                 if (completed > 0) stop.request_stop();
                               }};
  };
  // A handler's error is final, even one that would be retried if it came from the network.
  EXPECT_EQ(draw(absl::UnavailableError("mine"), {}), absl::UnavailableError("mine"));
  EXPECT_EQ(draw(absl::OkStatus(), stop_on_progress()).code(), StatusCode::kCancelled);
  EXPECT_EQ(OffsetOf("s"), 2 * kEndless);
  EXPECT_EQ(reduce(stop_on_progress()).code(), StatusCode::kCancelled);
  const auto soon = [] { return client::CallOptions{absl::Now() + absl::Milliseconds(100)}; };
  EXPECT_EQ(draw(absl::OkStatus(), soon()).code(), StatusCode::kDeadlineExceeded);
  EXPECT_EQ(reduce(soon()).code(), StatusCode::kDeadlineExceeded);
  EXPECT_TRUE(Eventually([&] { return Must(client_.ListJobs()).empty(); }));
}

TEST_F(CppClient, GivesUpOnAServerThatStaysAway) {
  Client client = server_.Connect({.retry_for = absl::Milliseconds(50)});
  client::BitGenerator generator = Must(client::BitGenerator::Open(client, FromSeed(1), 1));
  server_.Stop(SIGKILL);
  Words values(1);
  EXPECT_EQ(client.Draw(bits_, FromStream("s"), values).status().code(), StatusCode::kUnavailable);
  EXPECT_EQ(client.GetStream("s").status().code(), StatusCode::kUnavailable);
  EXPECT_THROW((generator(), generator(), generator()), std::runtime_error);
  EXPECT_THAT(Client::Connect({.server = server_.address()}).status().message(),
              HasSubstr("no server answers at " + server_.address()));
}

TEST_F(CppClient, ImportsAndListsMoreStreamsThanFitAMessage) {
  std::vector<client::Stream> streams(25'000);
  for (uint32_t i = 0; i < streams.size(); ++i) {
    streams[i] = {"many/" + std::to_string(100'000 + i),
                  {{.seed = 2, .subsequence = i, .offset = i}}};
  }
  const auto list = [&] {
    std::vector<client::Stream> listed;
    EXPECT_TRUE(client_.ListStreams("many/", [&](const auto& s) { listed.push_back(s); }).ok());
    return listed;
  };
  for (const client::VersionedAddress clash :
       {streams[0].next, Must(client_.GetStream("s")).next}) {
    std::vector<client::Stream> faulty = streams;
    faulty.back().next = clash;
    EXPECT_FALSE(client_.ImportStreams(faulty).ok());
    EXPECT_TRUE(list().empty());
  }
  ASSERT_TRUE(client_.ImportStreams(streams).ok());
  EXPECT_TRUE(list() == streams);
}

}  // namespace
}  // namespace variate::testing
