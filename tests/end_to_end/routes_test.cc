// Every way of drawing gives the same bits, on a good network and on one that keeps breaking.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>

#include "tests/end_to_end/relay.h"
#include "tests/end_to_end/server.h"
#include "variate/client/bit_generator.h"

namespace variate::testing {
namespace {

using client::Client;
using client::Origin;
using client::Source;
using Words = std::vector<uint64_t>;

constexpr size_t kCount = 1'500'001;
constexpr uint64_t kSeed = 7;
constexpr uint64_t kStart = 3;

// Draws `values.size()` samples from `origin`, by one route.
struct Route {
  std::string name;
  void (*draw)(Client& client, const Source& source, const Origin& origin, Words& values,
               Workspace& workspace);
  int connections = 4;
  bool merge = true;
};

// The origin of the part of a draw that starts `index` samples in.
Origin PartOf(const Origin& origin, uint64_t index) {
  return origin.has_stream() ? origin : client::FromSeed(kSeed, kStart + index);
}

std::span<uint64_t> Part(Words& values, size_t index, size_t size) {
  return std::span(values).subspan(index, std::min(size, values.size() - index));
}

void Whole(Client& client, const Source& source, const Origin& origin, Words& values,
           Workspace& /*workspace*/) {
  const client::Range range = Must(client.Draw(source, origin, values));
  EXPECT_EQ(range, (client::Range{{{.seed = kSeed, .offset = kStart}}, kCount, Dtype::kUint64}));
}

void WholeAsync(Client& client, const Source& source, const Origin& origin, Words& values,
                Workspace& /*workspace*/) {
  Must(client.DrawAsync(source, origin, values).get());
}

void ChunkByChunk(Client& client, const Source& source, const Origin& origin, Words& values,
                  Workspace& /*workspace*/) {
  values.clear();
  Must(client.DrawEach<uint64_t>(source, origin, kCount, [&](std::span<const uint64_t> chunk) {
    values.insert(values.end(), chunk.begin(), chunk.end());
    return absl::OkStatus();
  }));
}

void SmallDraws(Client& client, const Source& source, const Origin& origin, Words& values,
                Workspace& /*workspace*/) {
  constexpr size_t kSize = 10'001;
  for (size_t i = 0; i < values.size(); i += kSize) {
    Must(client.Draw(source, PartOf(origin, i), Part(values, i, kSize)));
  }
}

// Sizes on both sides of the limit for merging, which must not disturb the order.
void MixedAsyncDraws(Client& client, const Source& source, const Origin& origin, Words& values,
                     Workspace& /*workspace*/) {
  std::vector<std::future<absl::StatusOr<client::Range>>> draws;
  for (size_t i = 0, size = 0; i < values.size(); i += size) {
    size = draws.size() % 2500 == 2499 ? 40'000 : draws.size() % 301;
    draws.push_back(client.DrawAsync(source, PartOf(origin, i), Part(values, i, size)));
  }
  for (auto& draw : draws) Must(draw.get());
}

template <int kFlags, bool kAllocate>
void IntoFile(Client& client, const Source& source, const Origin& origin, Words& values,
              Workspace& workspace) {
  const size_t bytes = values.size() * sizeof(uint64_t);
  const int file = open(workspace.PathOf("values").c_str(), O_CREAT | O_TRUNC | kFlags, 0600);
  ASSERT_EQ(write(file, "<", 1), 1);
  ASSERT_TRUE(!kAllocate || posix_fallocate(file, 1, static_cast<off_t>(bytes)) == 0);
  Must(client.DrawToFile(source, origin, Dtype::kUint64, values.size(), file));
  ASSERT_EQ(write(file, ">", 1), 1);
  close(file);
  const std::string contents = workspace.Read("values");
  ASSERT_EQ(contents.size(), bytes + 2);
  EXPECT_TRUE(contents.starts_with('<') && contents.ends_with('>'));
  std::memcpy(values.data(), &contents[1], bytes);
}

const auto& Routes() {
  static const std::vector<Route> kRoutes = {
      {"Split", Whole},
      {"OneConnection", Whole, 1},
      {"Async", WholeAsync},
      {"Chunks", ChunkByChunk},
      {"Merged", SmallDraws},
      {"OneACall", SmallDraws, 4, false},
      {"MixedAsync", MixedAsyncDraws},
      {"File", IntoFile<O_WRONLY, false>},
      {"MappedFile", IntoFile<O_RDWR, true>},
      {"UnallocatedFile", IntoFile<O_RDWR, false>},
      {"AppendedFile", IntoFile<O_WRONLY | O_APPEND, false>},
  };
  return kRoutes;
}

class EveryRoute : public WithServer, public ::testing::WithParamInterface<Route> {
 protected:
  void ExpectSameBitsVia(const std::string& address) {
    const Route& route = GetParam();
    Client client = Must(Client::Connect({.server = address,
                                          .connections = route.connections,
                                          .piece_bytes = 300'000,
                                          .merge_small_draws = route.merge}));
    const auto draw = [&](const Source& source, const Origin& origin) {
      Words values(kCount);
      route.draw(client, source, origin, values, workspace_);
      return values;
    };
    EXPECT_TRUE(draw(client::Distribution("bits"), client::FromSeed(kSeed, kStart)) ==
                ExpectedBits({.seed = kSeed, .offset = kStart}, kCount));

    // This range rejects a quarter of its attempts.
    const Source integers = client::Distribution("integers", {{"high", uint64_t{3} << 62}});
    Words expected(kCount);
    Must(client_.Draw(integers, client::FromSeed(kSeed, kStart), expected));
    Must(client_.CreateStream("s", {.seed = kSeed}));
    Must(client_.SeekStream("s", kStart));
    EXPECT_TRUE(draw(integers, client::FromStream("s")) == expected);
    EXPECT_EQ(OffsetOf("s"), kStart + kCount);
  }
};

TEST_P(EveryRoute, GivesTheSameBitsWhileConnectionsBreak) {
  ExpectSameBitsVia(server_.address());
  Must(client_.DeleteStream("s"));
  const Relay relay(server_.port(), {.break_after_bytes = 2'500'000});
  ExpectSameBitsVia(relay.address());
  EXPECT_GE(relay.breaks(), 2);
}

INSTANTIATE_TEST_SUITE_P(, EveryRoute, ::testing::ValuesIn(Routes()),
                         [](const auto& info) { return info.param.name; });

using Routing = WithServer;

TEST_F(Routing, ADrawInPlaceIsSplitFromThreeQuartersOfAPieceOn) {
  const Relay relay(server_.port(), {});
  Client client = Must(Client::Connect({.server = relay.address(), .piece_bytes = 800'000}));
  for (const auto& [count, connections] : {std::pair(74'999, 1), {75'000, 3}, {150'001, 6}}) {
    Words values(count);
    Must(client.Draw(client::Distribution("bits"), client::FromSeed(kSeed), values));
    EXPECT_TRUE(values == ExpectedBits({.seed = kSeed}, count));
    EXPECT_EQ(relay.connections(), connections);
  }
}

TEST_F(Routing, ALargeDrawUsesEveryConnection) {
  const Relay relay(server_.port(), {});
  Client client = Must(Client::Connect({.server = relay.address(), .connections = 3}));
  Words values(kCount);
  Must(client.Draw(client::Distribution("bits"), client::FromSeed(kSeed), values));
  EXPECT_EQ(relay.connections(), 3);
}

TEST_F(Routing, AFewValuesExtendAFileWithinItsLastPage) {
  workspace_.Write("values", "<");
  const int file = open(workspace_.PathOf("values").c_str(), O_RDWR);
  ASSERT_EQ(lseek(file, 0, SEEK_END), 1);
  Must(client_.DrawToFile(client::Distribution("bits"), client::FromSeed(kSeed), Dtype::kUint64, 3,
                          file));
  close(file);
  const Words expected = ExpectedBits({.seed = kSeed}, 3);
  EXPECT_EQ(
      workspace_.Read("values"),
      "<" + std::string(reinterpret_cast<const char*>(expected.data()), 3 * sizeof(uint64_t)));
}

TEST_F(Routing, AUnixSocketGivesTheSameBits) {
  const Server local(workspace_,
                     {.state = ".local", .listen = "unix:" + workspace_.PathOf("socket")});
  Words values(kCount);
  Must(local.Connect().Draw(client::Distribution("bits"), client::FromSeed(kSeed), values));
  EXPECT_TRUE(values == ExpectedBits({.seed = kSeed}, kCount));
}

TEST_F(Routing, ASocketNeedsItsFolder) {
  EXPECT_THAT(workspace_
                  .Run("variate-server --state .other --backend cpu --metrics-listen off --listen "
                       "unix:no/socket")
                  .err,
              ::testing::HasSubstr("/no: No such file"));
}

TEST_F(Routing, PiecesWaitForRoomUnderTheTenantsLimit) {
  const Server small(workspace_, {.state = ".small", .flags = "--max-queued-requests 1"});
  Words values(4 * kCount);
  Must(small.Connect().Draw(client::Distribution("bits"), client::FromSeed(kSeed), values));
  EXPECT_TRUE(values == ExpectedBits({.seed = kSeed}, values.size()));
}

TEST_F(Routing, LostRepliesNeitherRepeatNorSkipARange) {
  Must(client_.CreateStream("s", {.seed = kSeed}));
  const Relay relay(server_.port(), {.break_after_bytes = 1000});
  Client client = Must(Client::Connect({.server = relay.address(), .connections = 1}));
  const Source bits = client::Distribution("bits");
  Words values(5);
  uint64_t offset = 0;
  for (int i = 0; relay.breaks() < 40; ++i, offset += 15) {
    ASSERT_EQ(Must(client.ReserveRange("s", 5, offset)).offset, offset);
    ASSERT_EQ(Must(client.Draw(bits, client::FromStream("s"), values)).address.offset, offset + 5);
    const client::Reduced reduced =
        Must(client.Reduce(bits, client::FromStream("s"), 5, {.statistics = {v1::STATISTIC_MAX}}));
    ASSERT_EQ(
        reduced.result.statistics(0).integer(),
        std::to_string(std::ranges::max(ExpectedBits({.seed = kSeed, .offset = offset + 10}, 5))));
    Must(client.CreateStream("brief", {.seed = i + 100}));
    Must(client.DeleteStream("brief"));
  }
  EXPECT_EQ(OffsetOf("s"), offset);
}

static_assert(std::uniform_random_bit_generator<client::BitGenerator>);

TEST_F(Routing, TheBitGeneratorGivesTheSameWordsWhileConnectionsBreak) {
  const Relay relay(server_.port(), {.break_after_bytes = 100'000});
  Client client = Must(Client::Connect({.server = relay.address()}));
  Must(client.CreateStream("s", {.seed = kSeed}));
  for (const Origin& origin :
       {client::FromSeed(kSeed), client::FromStream("s", 0), client::Replay("s", 0)}) {
    client::BitGenerator generator = Must(client::BitGenerator::Open(client, origin, 1000));
    Words values(49'500);
    std::ranges::generate(values, std::ref(generator));
    EXPECT_TRUE(values == ExpectedBits({.seed = kSeed}, values.size()));
    EXPECT_EQ(generator.last_address().offset, 49'499);
  }
  EXPECT_GE(relay.breaks(), 2);
  EXPECT_EQ(OffsetOf("s"), 51'000) << "50 blocks were begun, and one was read ahead";
}

}  // namespace
}  // namespace variate::testing
