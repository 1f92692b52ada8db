// A fork never repeats a range or a request id, and never hangs.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <stdexcept>

#include "tests/end_to_end/server.h"
#include "variate/client/bit_generator.h"

namespace variate::testing {
namespace {

using absl::IsFailedPrecondition;
using client::BitGenerator;
using client::Client;
using client::FromStream;

bool HoldsInAChild(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

using Forks = WithServer;

TEST_F(Forks, WhatAChildInheritsFailsAtOnce) {
  Must(client_.CreateStream("s", {.seed = 1}));
  auto client = std::make_unique<Client>(server_.Connect());
  auto generator =
      std::make_unique<BitGenerator>(Must(BitGenerator::Open(*client, FromStream("s"), 10)));
  const client::Source bits = client::Distribution("bits");
  std::array<uint64_t, 1> value = {};

  EXPECT_TRUE(HoldsInAChild([&] {
    return IsFailedPrecondition(client->Draw(bits, FromStream("s"), value).status()) &&
           IsFailedPrecondition(client->DrawAsync(bits, FromStream("s"), value).get().status()) &&
           IsFailedPrecondition(client->ReserveRange("s", 1).status()) &&
           IsFailedPrecondition(Client::Connect({.server = server_.address()}).status());
  }));
  EXPECT_TRUE(HoldsInAChild([&] {
    try {
      (*generator)();
      return false;
    } catch (const std::runtime_error&) {
      generator.reset();
      client.reset();
      return true;
    }
  }));
  EXPECT_EQ((*generator)(), ExpectedBits({.seed = 1}, 1)[0]);
  EXPECT_EQ(Must(client->DrawAsync(bits, FromStream("s"), value).get()).address.offset, 20);
}

// Each child's first request is the same as the others', so a shared id would repeat its answer.
bool ChildrenReserveRangesOfTheirOwn() {
  Workspace workspace;
  const Server server(workspace);
  workspace.Run("variate stream create s");
  for (uint64_t i = 0; i < 4; ++i) {
    if (!HoldsInAChild([&] { return Must(server.Connect().ReserveRange("s", 1)).offset == i; })) {
      return false;
    }
  }
  return Must(server.Connect().ReserveRange("s", 1)).offset == 4;
}

TEST(ForksDeathTest, ChildrenForkedBeforeAnyConnectionHaveIdsOfTheirOwn) {
  // This style runs the statement in a new process, which has never connected.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(ChildrenReserveRangesOfTheirOwn() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace variate::testing
