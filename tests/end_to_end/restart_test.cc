// Servers and jobs that are killed. These stay on the CPU, where a server starts in milliseconds.
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <numeric>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/end_to_end/drawing_job.h"
#include "tests/end_to_end/server.h"
#include "variate/client/bit_generator.h"

namespace variate::testing {
namespace {

using client::Client;
using client::Distribution;
using client::FromStream;
using client::Range;
using ::testing::HasSubstr;

class Restarts : public ::testing::Test {
 protected:
  void PauseUpTo(int microseconds) {
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % microseconds));
  }

  Workspace workspace_;
  // Another process could take a TCP port between two lives of the server.
  Server server_{workspace_, {.listen = "unix:" + workspace_.PathOf("socket"), .backend = "cpu"}};
  std::minstd_rand random_{1};
};

TEST_F(Restarts, QueuedDrawsGiveUpTogether) {
  Client client = server_.Connect({.retry_for = absl::Milliseconds(300)});
  kill(server_.pid(), SIGSTOP);
  std::vector<double> values(40'000);
  std::vector<std::future<absl::StatusOr<Range>>> draws;
  while (draws.size() < 1000) {
    draws.push_back(client.DrawAsync(Distribution("normal"), client::FromSeed(1), values));
  }
  server_.Stop(SIGKILL);
  // If each had its own time, the later ones would still find the server.
  draws[0].wait();
  server_.Start();
  for (auto& draw : draws) EXPECT_TRUE(absl::IsUnavailable(draw.get().status()));
  EXPECT_TRUE(Eventually([&] {
    return client.DrawAsync(Distribution("normal"), client::FromSeed(1), values).get().ok();
  }));
}

TEST_F(Restarts, TheBitGeneratorForgetsAnOutageThatIsOver) {
  Client client = server_.Connect({.retry_for = absl::Milliseconds(300), .connections = 1});
  client::BitGenerator bits = Must(client::BitGenerator::Open(client, client::FromSeed(1), 1));
  std::vector<uint64_t> words(1);
  // It shares the generator's lane, and so ends after what that reads ahead.
  const auto draw = [&] { return client.Draw(Distribution("bits"), client::FromSeed(1), words); };
  Must(draw());
  server_.Stop(SIGKILL);
  bits();
  bits();
  ASSERT_FALSE(draw().ok());
  server_.Start();
  ASSERT_TRUE(Eventually([&] { return draw().ok(); }));
  EXPECT_EQ(bits(), ExpectedBits({.seed = 1}, 3)[2]);
}

TEST_F(Restarts, TwoHundredKillsRepeatAndSkipNothing) {
  Client client = server_.Connect();
  Must(client.CreateStream("alone", {.seed = 1}));
  Must(client.CreateStream("shared", {.seed = 2}));
  const client::ClientOptions options = {.connections = 2, .piece_bytes = 400'000};
  DrawingJob alone(server_.Connect(options), "alone", 1);
  std::list<DrawingJob> sharing;
  while (sharing.size() < 16)
    sharing.emplace_back(server_.Connect(options), "shared", sharing.size() + 2);

  for (int kill = 0; kill < 200; ++kill) {
    // Each life must serve the job, or the kills would mostly find an idle server.
    const uint64_t draws = alone.draws();
    ASSERT_TRUE(Eventually([&] { return alone.draws() > draws; }));
    PauseUpTo(10'000);
    ASSERT_EQ(server_.Stop(SIGKILL).status, 128 + SIGKILL);
    if (kill % 10 == 0) {
      // Also while it recovers its store.
      server_.Spawn();
      PauseUpTo(50'000);
      server_.Stop(SIGKILL);
    }
    server_.Start();
  }

  uint64_t offset = 0;
  for (const Range& range : alone.Finish()) {
    ASSERT_EQ(range.address, (client::VersionedAddress{{.seed = 1, .offset = offset}}));
    offset += range.count;
  }
  EXPECT_EQ(Must(client.GetStream("alone")).next.offset, offset);
  std::vector<Range> shared;
  for (DrawingJob& job : sharing) {
    const std::vector<Range> ranges = job.Finish();
    EXPECT_FALSE(ranges.empty());
    shared.insert(shared.end(), ranges.begin(), ranges.end());
  }
  EXPECT_TRUE(Tile(shared, Must(client.GetStream("shared")).next.offset));
}

TEST_F(Restarts, AStreamContinuesAfterAnOrderlyStop) {
  const std::string first =
      workspace_.Run("variate stream create s --seed 5 >&2; variate sample normal --stream s -n 3")
          .out;
  EXPECT_EQ(server_.Stop(SIGTERM).status, 0);
  Process waiting(workspace_, "exec variate sample normal --stream s -n 4 --wait 60");
  server_.Start();
  const std::string second = waiting.Wait().out;
  EXPECT_EQ(std::ranges::count(second, '\n'), 4);
  EXPECT_EQ(first + second, workspace_.Run("variate sample normal --seed 5 -n 7").out);
}

TEST_F(Restarts, AReductionGivesTheSameBitsThroughAKill) {
  Client client = server_.Connect();
  Must(client.CreateStream("s", {.seed = 1}));
  constexpr uint64_t kCount = 50'000'000;
  const client::Reduction mean = {{v1::STATISTIC_MEAN}};
  const auto kill = [&](const Range&, uint64_t completed) {
    if (completed > 0) return;
    server_.Stop(SIGKILL);
    server_.Start();
  };
  const client::Source gamma = Distribution("gamma", {{"shape", 2.5}});
  const auto disturbed =
      Must(client.Reduce(gamma, FromStream("s"), kCount, mean, {.progress = kill}));
  const auto calm = Must(client.Reduce(gamma, client::FromSeed(1), kCount, mean));
  EXPECT_EQ(disturbed[v1::STATISTIC_MEAN], calm[v1::STATISTIC_MEAN]);
  EXPECT_EQ(Must(client.GetStream("s")).next.offset, kCount);
}

TEST_F(Restarts, ASecondServerOnTheSameStateIsRefused) {
  const Outcome second = workspace_.Run(
      "exec variate-server --state .state --listen 127.0.0.1:0 --backend cpu --metrics-listen off");
  EXPECT_THAT(second, FailsWith("locked by another process"));
}

TEST_F(Restarts, AUrlIsNotTakenForAStateFolder) {
  EXPECT_THAT(
      workspace_.Run("timeout 5 variate-server --listen unix:other --state mysql://localhost"),
      FailsWith("the path of a folder"));
}

TEST_F(Restarts, KilledRanksGiveTheResultsOfAnUndisturbedRun) {
  constexpr int kRanks = 3;
  constexpr int kSteps = 300;
  Client client = server_.Connect();
  const client::Stream run = Must(client.CreateStream("walk", {.seed = 9}));
  std::string complaints;
  for (int rank = 0; rank < kRanks; ++rank) {
    const std::string command =
        absl::StrCat("exec variate-ranks walk ", rank, " ", kSteps, " rank", rank);
    const auto offset = [&] {
      const auto stream = client.GetStream(absl::StrCat("walk/rank-", rank));
      return stream.ok() ? stream->next.offset : 0;
    };
    for (uint64_t life = 1; life <= 5; ++life) {
      Process process(workspace_, command);
      ASSERT_TRUE(Eventually([&] { return offset() > life * 43'000 || process.HasEnded(); }));
      complaints += process.Stop(SIGKILL).err;
    }
    const Outcome last = workspace_.Run(command);
    complaints += last.err;

    std::vector<double> values(size_t{kSteps} * 1000);
    Must(client.Draw(Distribution("normal"), client::FromAddress(Child(run.next, rank)), values));
    EXPECT_EQ(last.out, absl::StrFormat("rank %d ends at %.17g\n", rank,
                                        std::accumulate(values.begin(), values.end(), 0.0)));
  }
  EXPECT_THAT(complaints, HasSubstr("goes back to its checkpoint"));
}

}  // namespace
}  // namespace variate::testing
