#include "server/arrays/write_ledger.h"

#include "tests/server/status_matchers.h"

namespace variate::server {
namespace {

class WriteLedgerTest : public testing::Test {
 protected:
  void Apply(const RequestId& id) {
    ledger_.Enter("x", id, {})
        .value()
        .claim->Record({.checksum = static_cast<uint32_t>(id.sequence)});
  }

  std::chrono::system_clock::time_point now_;
  WriteLedger ledger_{{.clock = [this] { return now_; }}, {.answer_bytes = 4000, .clients = 2}};
};

TEST_F(WriteLedgerTest, ARepeatGetsTheFirstAnswerWithinItsTenant) {
  Apply({"c", 5, 1});
  EXPECT_EQ(ledger_.Enter("x", {"c", 5, 1}, {})->answer.value().checksum, 5);
  EXPECT_THAT(ledger_.Enter("x", {"c", 5, 2}, {}), FailsWith("REQUEST_ID_REUSED", "request_id 5"));
  EXPECT_NE(ledger_.Enter("y", {"c", 5, 1}, {})->claim, nullptr);
}

TEST_F(WriteLedgerTest, ARepeatWaitsForTheFirstAttemptAndTakesOverIfThatFails) {
  std::string calls;
  auto first = ledger_.Enter("x", {"c", 1}, {.on_repeat = [&] { calls += "repeat "; }});
  EXPECT_TRUE(ledger_.Enter("x", {"c", 1}, {.on_turn = [&] { calls += "turn"; }})->waits());
  EXPECT_EQ(calls, "repeat ");
  first->claim.reset();
  EXPECT_EQ(calls, "repeat turn");
  EXPECT_NE(ledger_.Enter("x", {"c", 1}, {})->claim, nullptr);
}

TEST_F(WriteLedgerTest, AnIdIsRefusedOnceItsAnswerIsTooOldOrCrowdedOut) {
  for (uint64_t sequence = 1; sequence <= 100; ++sequence) Apply({"c", sequence});
  EXPECT_THAT(ledger_.Enter("x", {"c", 50}, {}), FailsWith("REQUEST_ID_EXPIRED", "too old"));
  EXPECT_TRUE(ledger_.Enter("x", {"c", 100}, {})->answer);
  now_ += std::chrono::minutes(61);
  EXPECT_THAT(ledger_.Enter("x", {"c", 100}, {}), FailsWith("REQUEST_ID_EXPIRED", "too old"));
  EXPECT_NE(ledger_.Enter("x", {"c", 101}, {})->claim, nullptr);
}

TEST_F(WriteLedgerTest, OnlyTheLatestClientsAreKnown) {
  for (const char* client : {"a", "b", "c"}) Apply({client, 1});
  now_ += std::chrono::minutes(61);
  EXPECT_THAT(ledger_.Enter("x", {"a", 1}, {}), IsOk());
  EXPECT_THAT(ledger_.Enter("x", {"b", 1}, {}), FailsWith("REQUEST_ID_EXPIRED", "too old"));
}

}  // namespace
}  // namespace variate::server
