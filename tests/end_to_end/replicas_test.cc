// Three servers behind one name. They stay on the CPU, where a server starts in milliseconds.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>
#include <iterator>
#include <list>
#include <optional>
#include <set>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/end_to_end/drawing_job.h"
#include "tests/end_to_end/postgres.h"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using client::Client;
using client::Distribution;
using client::FromSeed;
using client::FromStream;
using ::testing::Each;
using ::testing::Gt;

class Replicas : public ::testing::Test {
 protected:
  // Without a database, each has streams of its own.
  void Start(const std::string& database = "") {
    for (int i = 0; i < 3; ++i) {
      const std::string state = database.empty() ? "" : absl::StrCat(" --state '", database, "'");
      // On addresses of their own, no outgoing connection takes a port between two lives.
      const Server& server = servers_.emplace_back(
          workspace_, ServerOptions{.state = absl::StrCat(".state", i),
                                    .listen = absl::StrCat("127.0.0.", 2 + i, ":0"),
                                    .backend = "cpu",
                                    .flags = "--cpu-threads 1" + state,
                                    .keeps_port = true});
      addresses_.push_back(server.address());
    }
    workspace_.environment["VARIATE_SERVER"] = Name();
  }

  std::string Name() const { return "ipv4:" + absl::StrJoin(addresses_, ","); }

  Client Connect(client::ClientOptions options = {}) const {
    options.server = Name();
    return Must(Client::Connect(options));
  }

  std::vector<uint64_t> SamplesMade() const {
    std::vector<uint64_t> samples;
    samples.reserve(servers_.size());
    for (const Server& server : servers_) {
      samples.push_back(Must(server.Connect().GetServerInfo()).activity().samples());
    }
    return samples;
  }

  Server& HolderOf(const std::string& array) {
    return *std::ranges::find_if(
        servers_, [&](const Server& server) { return server.Connect().GetArray(array).ok(); });
  }

  Workspace workspace_;
  std::deque<Server> servers_;
  std::vector<std::string> addresses_;
};

TEST_F(Replicas, DrawsAreSpreadAndGoOnFromWhereAReplicaDied) {
  Start();
  Client client = Connect({.connections = 1});
  std::vector<uint64_t> values(100'000);
  for (int i = 0; i < 30; ++i) Must(client.Draw(Distribution("bits"), FromSeed(1), values));
  EXPECT_THAT(SamplesMade(), Each(Gt(0)));

  // Far more than gRPC buffers, so the kill comes in the middle.
  values.resize(6'000'000);
  const std::vector<uint64_t> made = SamplesMade();
  bool killed = false;
  const auto kill_the_busy_one = [&](const client::Range& /*range*/, uint64_t completed) {
    if (completed == 0 || std::exchange(killed, true)) return;
    const std::vector<uint64_t> now = SamplesMade();
    servers_.at(std::ranges::mismatch(made, now).in1 - made.begin()).Stop(SIGKILL);
  };
  Must(client.Draw(Distribution("bits"), FromSeed(2), values, {.progress = kill_the_busy_one}));
  EXPECT_TRUE(values == ExpectedBits({.seed = 2}, values.size()));
}

TEST_F(Replicas, ClientsOfAGroupFindEachOthersArrays) {
  Start();
  const std::vector<double> numbers = {1, 2, 3};
  std::set<Server*> holders;
  for (int i = 0; i < 30; ++i) {
    const std::string group = absl::StrCat("g", i);
    Must(Connect({.array_group = group, .connections = 1}).UploadArray(group, numbers));
    std::ranges::next_permutation(addresses_);
    Client client = Connect({.array_group = group, .connections = 1});
    const client::Source program = client::Program(
        absl::StrCat("input double ", group, "[]; output double y = ", group, "[row];"));
    for (const client::Source& source : {client::Elements(group), program, program}) {
      std::vector<double> read(3);
      Must(client.Draw(source, FromSeed(0), read));
      ASSERT_EQ(read, numbers);
    }
    holders.insert(&HolderOf(group));
  }
  EXPECT_GT(holders.size(), 1);
}

TEST_F(Replicas, AClientLeavesADeadHomeAndStaysWithTheNext) {
  Start();
  const std::vector<double> numbers = {1, 2, 3};
  Client client = Connect();
  Must(client.UploadArray("old", numbers));
  Server& first = HolderOf("old");
  first.Stop(SIGKILL);
  EXPECT_TRUE(absl::IsNotFound(client.GetArray("old").status()));
  Must(client.UploadArray("new", numbers));
  first.Start();
  for (int i = 0; i < 8; ++i) {
    // Each thread has a connection of its own.
    std::thread([&] { EXPECT_TRUE(client.GetArray("new").ok()); }).join();
  }
}

TEST_F(Replicas, AfterAnOutageOfAllAClientReturnsToItsGroupsHome) {
  Start();
  const std::vector<double> numbers = {1, 2, 3};
  Client client = Connect({.retry_for = absl::ZeroDuration()});
  Must(client.UploadArray("old", numbers));
  Server& home = HolderOf("old");
  for (Server& server : servers_) server.Stop(SIGKILL);
  // The first attempts learn that the home is gone, and the last that all are.
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(absl::IsUnavailable(client.GetArray("old").status()));

  for (Server& server : servers_) {
    if (&server != &home) server.Start();
  }
  // A connection that the client had kept would find the others meanwhile.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  home.Start();
  Must(Connect().UploadArray("new", numbers));
  EXPECT_TRUE(client.GetArray("new").ok());
}

// One replica's answer to the same request is the right one.
class SplitReductions : public Replicas {
 protected:
  void SetUp() override { Start(); }

  // Doubles the count until the replicas have shared the work.
  void ExpectTheSameBits(const client::Source& source, const client::Reduction& reduction) {
    Client client = Connect();
    for (uint64_t count = 4'000'037; count < 100'000'000'000; count *= 2) {
      const std::vector<uint64_t> before = SamplesMade();
      uint64_t reported = 0;
      const auto progress = [&](const client::Range& /*range*/, uint64_t completed) {
        EXPECT_GE(completed, std::exchange(reported, completed));
      };
      const client::Reduced split = Must(
          client.Reduce(source, client::FromNewSeed(), count, reduction, {.progress = progress}));
      EXPECT_EQ(reported, count);
      if (!std::ranges::equal(SamplesMade(), before,
                              [&](uint64_t now, uint64_t then) { return now - then > count / 4; }))
        continue;
      const client::Reduced alone = Must(servers_[0].Connect().Reduce(
          source, client::FromAddress(split.range.address), count, reduction));
      EXPECT_EQ(split.range, alone.range);
      ASSERT_EQ(split.columns.size(), alone.columns.size());
      for (size_t i = 0; i < alone.columns.size(); ++i) {
        EXPECT_EQ(split.columns[i].SerializeAsString(), alone.columns[i].SerializeAsString());
      }
      return;
    }
    ADD_FAILURE() << "no reduction was shared";
  }
};

TEST_F(SplitReductions, OfADistributionHaveTheBitsOfOneServer) {
  ExpectTheSameBits(
      Distribution("normal"),
      {.statistics = {v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE, v1::STATISTIC_KURTOSIS,
                      v1::STATISTIC_MIN, v1::STATISTIC_ARGMAX},
       .histogram = client::Reduction::Bins{100, -4, 4}});
}

TEST_F(SplitReductions, OfAProgramKeepItsRows) {
  ExpectTheSameBits(client::Program("output double x = normal(0.0, 1.0); output long r = row;"),
                    {.statistics = {v1::STATISTIC_SUM, v1::STATISTIC_MAX}});
}

TEST_F(SplitReductions, OutliveAReplicaAndEndWhenStopped) {
  Client client = Connect();
  std::stop_source stop;
  absl::Status status;
  std::jthread job([&] {
    status = client
                 .Reduce(Distribution("normal"), FromSeed(1), 1'000'000'000'000'000,
                         {.statistics = {v1::STATISTIC_MEAN}}, {.stop = stop.get_token()})
                 .status();
  });
  const auto jobs_on = [&](size_t i) { return Must(servers_[i].Connect().ListJobs()).size(); };
  // 10^15 samples make 29 parts of 2^45.
  EXPECT_TRUE(Eventually([&] { return jobs_on(0) + jobs_on(1) + jobs_on(2) == 29; }));
  EXPECT_GE(jobs_on(2), 9);
  servers_[2].Stop(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return jobs_on(0) + jobs_on(1) == 29; }));
  stop.request_stop();
  job.join();
  EXPECT_TRUE(absl::IsCancelled(status)) << status;
  EXPECT_TRUE(Eventually([&] { return jobs_on(0) + jobs_on(1) == 0; }));
}

class SharedStreams : public Replicas {
 protected:
  void SetUp() override {
    if (!Postgres::IsAvailable()) GTEST_SKIP() << Postgres::kUnavailable;
    Start(postgres_.emplace().NewUrl());
  }

  std::optional<Postgres> postgres_;
};

TEST_F(SharedStreams, RangesTileWhileServersAreKilledAndTheDatabaseRestarts) {
  const std::vector<std::string> streams = {"a", "b"};
  Client client = Connect();
  for (const std::string& stream : streams) Must(client.CreateStream(stream));
  std::list<DrawingJob> jobs;
  for (uint32_t i = 0; i < 16; ++i) {
    jobs.emplace_back(Connect({.connections = 2, .piece_bytes = 400'000}), streams[i % 2], i + 1);
  }
  const auto all_go_on = [&] {
    return std::ranges::all_of(jobs, [](const DrawingJob& job) {
      return Eventually([&, draws = job.draws()] { return job.draws() > draws; });
    });
  };
  for (int round = 0; round < 12; ++round) {
    Server& server = servers_[round % 3];
    server.Stop(round % 2 == 0 ? SIGKILL : SIGTERM);
    if (round % 4 == 3) {
      postgres_->Crash();
      postgres_->Start();
    }
    ASSERT_TRUE(all_go_on()) << "in round " << round;
    server.Start();
  }

  std::vector<std::vector<client::Range>> ranges(2);
  for (size_t i = 0; DrawingJob& job : jobs) {
    std::ranges::copy(job.Finish(), std::back_inserter(ranges[i++ % 2]));
  }
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_TRUE(Tile(ranges[i], Must(client.GetStream(streams[i])).next.offset));
  }
}

TEST_F(SharedStreams, ALongReductionTakesOneRangeAndARefusedOneNone) {
  Client client = Connect();
  Must(client.CreateStream("a", {.seed = 1}));
  constexpr uint64_t kCount = 300'000'001;
  const client::Source normal = Distribution("normal");
  const client::Reduction mean = {.statistics = {v1::STATISTIC_MEAN}, .dtype = Dtype::kFloat32};
  EXPECT_FALSE(client.Reduce(normal, FromStream("a"), kCount, {}).ok());
  Must(client.ReserveRange("a", 3));
  const client::Reduced split = Must(client.Reduce(normal, FromStream("a"), kCount, mean));
  EXPECT_EQ(Must(client.GetStream("a")).next.offset, 3 + kCount);
  EXPECT_EQ(
      split[v1::STATISTIC_MEAN],
      Must(servers_[0].Connect().Reduce(normal, FromSeed(1, 3), kCount, mean))[v1::STATISTIC_MEAN]);
}

TEST_F(SharedStreams, WithoutTheDatabaseOnlySeededDrawsGoOn) {
  Client client = Connect({.retry_for = absl::ZeroDuration()});
  Must(client.CreateStream("a", {.seed = 1}));
  postgres_->Crash();
  for (const size_t count : {10, 100'000}) {
    std::vector<uint64_t> values(count);
    EXPECT_TRUE(
        absl::IsUnavailable(client.Draw(Distribution("bits"), FromStream("a"), values).status()));
    Must(client.Draw(Distribution("bits"), FromSeed(3), values));
    EXPECT_TRUE(values == ExpectedBits({.seed = 3}, count));
  }
  postgres_->Start();
  EXPECT_EQ(Must(client.ReserveRange("a", 1)).offset, 0);
}

TEST_F(SharedStreams, ExportAndImportMoveStreamsBetweenTheStores) {
  const Server lone(workspace_, {.backend = "cpu"});
  const Server other(workspace_, {.state = ".other", .backend = "cpu"});
  workspace_.environment.insert({{"A", lone.address()}, {"B", Name()}, {"C", other.address()}});
  const Outcome moved = workspace_.Run(R"(
      variate --server $A stream create 'jöb;' --seed 18446744073709551615
      variate --server $A stream reserve 'jöb;' --count 1e19
      variate --server $A stream export > a.json
      variate --server $B stream import a.json
      variate --server $B stream export > b.json
      variate --server $C stream import b.json
      variate --server $C stream export | cmp a.json)");
  EXPECT_EQ(moved.status, 0) << moved;
  EXPECT_EQ(Must(Connect().GetStream("jöb;")).next.offset, 10'000'000'000'000'000'000U);
}

}  // namespace
}  // namespace variate::testing
