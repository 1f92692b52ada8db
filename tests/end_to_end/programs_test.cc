// Programs through the C++ client.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tests/end_to_end/relay.h"
#include "tests/end_to_end/server.h"
#include "variate/distributions/normal.h"
#include "variate/draws.h"

namespace variate::testing {
namespace {

using client::Client;
using client::FromSeed;
using client::FromStream;
using client::Program;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kMixed = R"(
  param double scale = 1;
  output long place = row;
  output float pair[2] = {normalf(0, scale), normalf(0, scale)};)";

struct Mixed {
  int64_t place;
  std::array<float, 2> pair;

  friend bool operator==(const Mixed&, const Mixed&) = default;
};

std::vector<Mixed> Expected(const Address& first, int64_t count, double scale = 1) {
  std::vector<Mixed> samples;
  for (int64_t row = 0; row < count; ++row) {
    Draws draws(Advance(first, row));
    samples.push_back({row, {draws(Normal<float>{0, scale}), draws(Normal<float>{0, scale})}});
  }
  return samples;
}

absl::StatusOr<std::vector<Mixed>> InOrder(Client& client, const client::Source& source,
                                           const client::Origin& origin, uint64_t count) {
  std::vector<Mixed> samples;
  const auto append = [&](std::span<const Mixed> chunk) {
    samples.insert(samples.end(), chunk.begin(), chunk.end());
    return absl::OkStatus();
  };
  absl::Status status = client.DrawEach<Mixed>(source, origin, count, append).status();
  if (!status.ok()) return status;
  return samples;
}

using Programs = WithServer;

TEST_F(Programs, EveryRouteGivesTheDrawsOfTheHeaderLibrary) {
  constexpr int64_t kCount = 5003;
  const client::Source program = Program(kMixed, {.parameters = {{"scale", 2.5}}});
  Must(client_.CreateStream("s", {.seed = 7}));
  Must(client_.SeekStream("s", 11));
  Client split = server_.Connect({.connections = 3, .piece_bytes = 1024});
  for (Client* client : {&client_, &split}) {
    const auto next = [&] { return Expected({.seed = 7, .offset = OffsetOf("s")}, kCount, 2.5); };
    std::vector<Mixed> samples(kCount);
    std::vector<Mixed> expected = next();
    const client::Range range = Must(client->Draw(program, FromStream("s"), samples));
    EXPECT_TRUE(samples == expected);
    EXPECT_EQ(range.count, kCount);
    EXPECT_THAT(range.fields, ElementsAre(client::Field{"place", Dtype::kInt64},
                                          client::Field{"pair", Dtype::kFloat32, {2}}));
    expected = next();
    Must(client->DrawAsync(program, FromStream("s"), samples).get());
    EXPECT_TRUE(samples == expected);
    expected = next();
    EXPECT_TRUE(Must(InOrder(*client, program, FromStream("s"), kCount)) == expected);
  }
  EXPECT_EQ(OffsetOf("s"), 11 + 6 * kCount);
}

TEST_F(Programs, ADownloadThatBreaksResumesAtItsRow) {
  constexpr int64_t kCount = 1'500'000;
  const Relay relay(server_.port(), {.break_after_bytes = size_t{5} << 20});
  Client client = Must(Client::Connect({.server = relay.address(), .connections = 1}));
  std::vector<Mixed> samples(kCount);
  Must(client.Draw(Program(kMixed), FromSeed(7, 11), samples));
  EXPECT_GT(relay.breaks(), 0);
  EXPECT_TRUE(samples == Expected({.seed = 7, .offset = 11}, kCount));
}

TEST_F(Programs, ChosenOutputsFillAnArrayOfNumbers) {
  std::array<float, 4> numbers = {};
  EXPECT_EQ(Must(client_.Draw(Program(kMixed, {.outputs = {"pair"}}), FromSeed(7), numbers)).count,
            2);
  const std::vector<Mixed> expected = Expected({.seed = 7}, 2);
  EXPECT_THAT(numbers, ElementsAre(expected[0].pair[0], expected[0].pair[1], expected[1].pair[0],
                                   expected[1].pair[1]));
}

TEST_F(Programs, RoomThatDoesNotFitIsRefusedAndMovesNothing) {
  Must(client_.CreateStream("s"));
  const client::Source pairs = Program(kMixed, {.outputs = {"pair"}});
  std::array<float, 3> odd = {};
  std::array<double, 2> wide = {};
  const auto refusal = [&](const client::Source& source, client::Destination values) {
    return client_.Draw(source, FromStream("s"), values).status().ToString();
  };
  EXPECT_THAT(refusal(pairs, odd), HasSubstr("a multiple of 2"));
  EXPECT_THAT(refusal(pairs, wide), HasSubstr("gives float32 pair[2]"));
  EXPECT_THAT(refusal(Program(kMixed), odd), HasSubstr("gives int64 place, float32 pair[2]"));
  EXPECT_THAT(InOrder(client_, pairs, FromStream("s"), 2).status().message(),
              HasSubstr("a record of 16 bytes"));
  EXPECT_THAT(refusal(Program(kMixed, {.outputs = {"\xff"}}), odd), HasSubstr("UTF-8"));
  EXPECT_EQ(OffsetOf("s"), 0);
}

TEST_F(Programs, ASplitDrawReportsTheLowestFailingOffset) {
  // The first failure comes after slow runs, and all later pieces fail at once.
  const client::Source program = Program(R"(
    output int y;
    for (long i = row; i < 100; ++i) for (int j = 0; j < 500; ++j) y += bits32() & 1;
    assert(row < 200);)");
  Client split = server_.Connect({.connections = 8, .piece_bytes = 1024});
  const auto ignore = [](const client::Chunk&) { return absl::OkStatus(); };
  for (const auto delivery : {client::Delivery::kInPlace, client::Delivery::kInOrder}) {
    const absl::Status status =
        split.DrawChunks(program, FromSeed(1, 1000), {}, 4096, delivery, ignore).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kOutOfRange);
    EXPECT_THAT(status.message(), HasSubstr("offset 1200, row 200"));
  }
}

TEST_F(Programs, ASplitDrawNeverMixesVersionsOfAnArray) {
  std::vector<float> values(10'000);
  Client split = server_.Connect({.piece_bytes = 1024});
  const client::CallOptions replace_at_start = {.progress = [&](const auto&, uint64_t completed) {
    if (completed == 0) Must(client_.UploadArray("x", values));
  }};
  Must(client_.UploadArray("x", values));
  for (const client::Source& source :
       {client::Elements("x"), client::ProgramFile("client/examples/increment.vc")}) {
    Must(split.Draw(source, FromSeed(0), values));
    EXPECT_THAT(split.Draw(source, FromSeed(0), values, replace_at_start).status().message(),
                HasSubstr("version"));
  }
}

TEST_F(Programs, AReductionHasANamedResultForEachNumber) {
  const client::Reduced reduced =
      Must(client_.Reduce(Program(kMixed), FromSeed(7), 1000,
                          {.statistics = {v1::STATISTIC_MAX, v1::STATISTIC_STDERR}}));
  const auto second = [](const Mixed& sample) { return sample.pair[1]; };
  ASSERT_EQ(reduced.columns.size(), 3);
  EXPECT_EQ(reduced[v1::STATISTIC_MAX], 999);
  EXPECT_DOUBLE_EQ(reduced.Of("place", v1::STATISTIC_STDERR), std::sqrt(1001.0 / 12));
  EXPECT_EQ(reduced.Of("pair[1]", v1::STATISTIC_MAX),
            second(std::ranges::max(Expected({.seed = 7}, 1000), {}, second)));
}

TEST_F(Programs, ResultsOfSeveralMessagesArriveOnceThoughTheConnectionBreaks) {
  const Relay relay(server_.port(), {.break_after_bytes = size_t{6} << 20});
  Client client = Must(Client::Connect({.server = relay.address(), .connections = 1}));
  const client::Source program =
      Program("output int v[520]; for (int i = 0; i < 520; ++i) v[i] = i;");
  // The edges alone take over 4 MB.
  const client::Reduction reduction = {.statistics = {v1::STATISTIC_MAX},
                                       .histogram = {{1000, 0, 1000}}};
  for (int round = 0; round < 4; ++round) {
    const client::Reduced reduced = Must(client.Reduce(program, FromSeed(1), 3, reduction));
    ASSERT_EQ(reduced.columns.size(), 520);
    EXPECT_EQ(reduced.Of("v[519]", v1::STATISTIC_MAX), 519);
    EXPECT_EQ(reduced.columns[519].histogram().counts(519), 3);
  }
  EXPECT_GT(relay.breaks(), 0);
}

TEST_F(Programs, ParametersKeepEveryBit) {
  struct Echo {
    uint64_t large;
    int64_t odd;
    uint64_t zero_bits;
    int64_t flag;
  };
  std::array<Echo, 1> echo = {};
  Must(client_.Draw(
      Program(R"(param ulong a; param long b; param double c; param bool d;
                               output ulong large = a; output long odd = b;
                               output ulong zero_bits = to_bits(c); output long flag = d;)",
              {.parameters =
                   {{"a", ~uint64_t{0}}, {"b", "-9007199254740993"}, {"c", -0.0}, {"d", true}}}),
      FromSeed(1), echo));
  EXPECT_THAT(echo[0], ::testing::FieldsAre(~uint64_t{0}, -9007199254740993, uint64_t{1} << 63, 1));
}

using Arrays = WithServer;

TEST_F(Arrays, AnUploadOfManyChunksComesBackOverSeveralConnections) {
  std::vector<int64_t> values(3 * 300'001);
  std::iota(values.begin(), values.end(), 0);
  const client::Array array = Must(client_.UploadArray("a", values, {3, 300'001}));
  std::vector<int64_t> copy(values.size());
  EXPECT_EQ(Must(client_.DownloadArray("a", copy)), array);
  EXPECT_TRUE(copy == values);
  std::array<int64_t, 2> part = {};
  Must(client_.Draw(client::Elements("a"), client::FromIndex(5), part));
  EXPECT_THAT(part, ElementsAre(5, 6));
  EXPECT_FALSE(client_.DownloadArray("a", part).ok());
  EXPECT_FALSE(client_.UploadArray("a", part, {3}).ok());

  EXPECT_THAT(Must(client_.ListArrays()).arrays, ElementsAre(array));
  EXPECT_TRUE(client_.DeleteArray("a").ok());
  EXPECT_EQ(client_.GetArray("a").status().code(), absl::StatusCode::kNotFound);
}

TEST_F(Arrays, ARefusedUploadOfManyChunksNamesItsCause) {
  const std::vector<double> values(2'000'000);
  EXPECT_THAT(client_.UploadArray("", values).status().message(), HasSubstr("name"));
}

TEST_F(Arrays, WritesOverABadNetworkAreAppliedOnce) {
  const Relay relay(server_.port(), {.break_after_bytes = 1000});
  Client client =
      Must(Client::Connect({.server = relay.address(), .wait_for_server = absl::Seconds(10)}));
  Must(client_.CreateStream("s"));
  const client::Source increment = client::ProgramFile("client/examples/increment.vc");
  std::array<float, 2> values = {0, 100};
  for (int round = 0; round < 10; ++round) {
    Must(client.UploadArray("x", values));
    for (int step = 0; step < 4; ++step) {
      Must(client.FillArrays(increment, FromStream("s"), {.shape = {2}, .names = {"x"}}));
    }
    Must(client_.DownloadArray("x", values));
  }
  EXPECT_GT(relay.breaks(), 2);
  EXPECT_THAT(values, ElementsAre(40, 140));
  EXPECT_EQ(OffsetOf("s"), 80);
}

}  // namespace
}  // namespace variate::testing
