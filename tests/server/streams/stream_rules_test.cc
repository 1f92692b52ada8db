#include <limits>

#include "absl/strings/str_cat.h"
#include "tests/server/streams/store_fixture.h"

namespace variate::server {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr uint64_t kMax = std::numeric_limits<uint64_t>::max();

class StreamRulesTest : public StoreFixture {
 protected:
  void SetUp() override {
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(Do(op::Create{.id = "a", .seed = 7}), Outcome(At(7)));
  }
};

TEST_F(StreamRulesTest, RangesFollowEachOtherAcrossARestart) {
  EXPECT_EQ(Do(op::Reserve{"a", 10}), Outcome(At(7, 0)));
  EXPECT_EQ(Do(op::Reserve{"a", 5}), Outcome(At(7, 10)));
  ASSERT_THAT(Open(), IsOk());
  EXPECT_EQ(Do(op::Reserve{"a", 1}), Outcome(At(7, 15)));
}

TEST_F(StreamRulesTest, AllSixtyFourBitsAreKeptAndNoRangeWraps) {
  ASSERT_THAT(Do(op::Reseed{.id = "a", .seed = kMax, .subsequence = 0xffffffff}), IsOk());
  ASSERT_THAT(Do(op::Seek{"a", kMax - 3}), IsOk());
  EXPECT_THAT(Do(op::Reserve{"a", 4}), FailsWith("OUT_OF_RANGE", "count = 4"));
  EXPECT_THAT(Do(op::Replay{"a", 2, kMax - 1}), FailsWith("OUT_OF_RANGE", "count = 2"));
  EXPECT_EQ(Do(op::Reserve{"a", 3}), Outcome(At(kMax, kMax - 3, 0xffffffff)));
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(kMax, kMax, 0xffffffff)));
}

TEST_F(StreamRulesTest, AWrongExpectedOffsetSaysWhereTheStreamIs) {
  ASSERT_THAT(Do(op::Reserve{"a", 10, 0}), IsOk());
  EXPECT_THAT(Do(op::Reserve{"a", 10, 0}), FailsWith("OFFSET_MISMATCH", "is at offset 10"));
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 10)));
}

TEST_F(StreamRulesTest, AnExistingStreamIsReturnedOnlyIfAskedForAndAlike) {
  ASSERT_THAT(Do(op::Reserve{"a", 3}), IsOk());
  EXPECT_THAT(Do(op::Create{.id = "a", .seed = 7}), FailsWith("STREAM_EXISTS", "seed 7"));
  EXPECT_EQ(Do(op::Create{.id = "a", .allow_existing = true}), Outcome(At(7, 3)));
  EXPECT_THAT(Do(op::Create{.id = "a", .seed = 8, .allow_existing = true}),
              FailsWith("STREAM_EXISTS", "seed 7"));
}

TEST_F(StreamRulesTest, ASecondStreamOnOneSeedNamesTheFirst) {
  EXPECT_THAT(Do(op::Create{.id = "b", .seed = 7}), FailsWith("DUPLICATE_SEED", "stream \"a\""));
  EXPECT_THAT(Do(op::Create{.id = "b", .seed = 7, .subsequence = 1}), IsOk());
  EXPECT_THAT(Do(op::Reseed{.id = "b", .seed = 7, .subsequence = 0}),
              FailsWith("DUPLICATE_SEED", "stream \"a\""));
  EXPECT_THAT(Do(op::Create{.id = "c", .seed = 7, .allow_duplicate_seed = true}), IsOk());
}

TEST_F(StreamRulesTest, SeedsFromTheSystemDiffer) {
  const Outcome first = Do(op::Create{.id = "b"});
  const Outcome second = Do(op::Reseed{.id = "b"});
  EXPECT_NE(first.value().next.seed, second.value().next.seed);
  EXPECT_EQ(Do(op::Get{"b"}), second);
}

TEST_F(StreamRulesTest, AChildDoesNotDependOnItsParentsOffset) {
  ASSERT_THAT(Do(op::Reserve{"a", 99}), IsOk());
  EXPECT_EQ(Do(op::Create{.id = "b", .child_of = ChildOf{"a", 3}}),
            Outcome(Stream{Child(At(7).next, 3)}));
  EXPECT_THAT(Do(op::Create{.id = "c", .child_of = ChildOf{"a", 3}}),
              FailsWith("DUPLICATE_SEED", "\"b\""));
  EXPECT_THAT(Do(op::Create{.id = "c", .child_of = ChildOf{"none", 3}}),
              FailsWith("STREAM_NOT_FOUND", "\"none\""));
}

TEST_F(StreamRulesTest, AStreamOfAnotherVersionWaitsForItsOwner) {
  const Stream old = {At(9, 5).next, kValuesVersion + 1};
  ASSERT_THAT(Do(op::Import{.streams = {{"old", old}}}), IsOk());
  for (const Operation& draw :
       {Operation(op::Reserve{"old", 1}), Operation(op::Replay{"old", 1, 0}),
        Operation(op::Create{.id = "child", .child_of = ChildOf{"old", 0}})}) {
    EXPECT_THAT(Do(draw), FailsWith("VALUES_VERSION_MISMATCH", "AcceptValuesVersion"));
  }
  EXPECT_EQ(Do(op::Get{"old"}), Outcome(old));
  ASSERT_THAT(Do(op::AcceptVersion{"old"}), IsOk());
  EXPECT_EQ(Do(op::Reserve{"old", 1}), Outcome(At(9, 5)));
}

TEST_F(StreamRulesTest, AnImportIsAppliedWholeOrNotAtAll) {
  ASSERT_THAT(Do(op::Reserve{"a", 10}), IsOk());
  const auto import_after_b = [&](const NamedStream& stream) {
    return Do(op::Import{.streams = {{"b", At(8)}, stream}});
  };
  EXPECT_THAT(import_after_b({"a", At(7, 9)}), FailsWith("IMPORT_REWINDS", "offset 10"));
  EXPECT_THAT(import_after_b({"a", At(6, 20)}), FailsWith("IMPORT_REWINDS", "seed 6"));
  EXPECT_THAT(import_after_b({"c", At(7)}), FailsWith("DUPLICATE_SEED", "\"a\""));
  EXPECT_THAT(import_after_b({"c", At(8)}), FailsWith("DUPLICATE_SEED", "\"b\""));
  EXPECT_THAT(import_after_b({"b", At(9)}), FailsWith("INVALID_ARGUMENT", "appear once"));
  EXPECT_THAT(Do(op::Import{.streams = {{"b", At(8)}}, .validate_only = true}), IsOk());
  EXPECT_THAT(Do(op::Get{"b"}), FailsWith("STREAM_NOT_FOUND", "\"b\""));

  EXPECT_THAT(import_after_b({"a", At(7, 10)}), IsOk());
  EXPECT_THAT(Do(op::Import{.streams = {{"a", At(7, 2)}}, .allow_rewind = true}), IsOk());
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 2)));
  EXPECT_EQ(Do(op::Get{"b"}), Outcome(At(8)));
}

TEST_F(StreamRulesTest, ListsByPrefixInByteOrderWithIdsAsText) {
  for (const char* id : {"j%2", "j%1", "jé", "j'; DROP TABLE streams; --", "k"}) {
    ASSERT_THAT(Do(op::Create{.id = id}), IsOk());
  }
  const auto named = [](const char* id) { return Field(&NamedStream::id, id); };
  EXPECT_THAT(store_->List({.tenant = "tenant", .prefix = "j%", .limit = 9}).value(),
              ElementsAre(named("j%1"), named("j%2")));
  EXPECT_THAT(store_->List({"tenant", "j", "j%2", 9}).value(),
              ElementsAre(named("j%2"), named("j'; DROP TABLE streams; --"), named("jé")));
  EXPECT_THAT(store_->List({.tenant = "tenant", .limit = 1}).value(), ElementsAre(named("a")));
  EXPECT_THAT(store_->List({.tenant = "other", .limit = 9}).value(), ElementsAre());
}

TEST_F(StreamRulesTest, HoldsAMillionStreamsAndRefusesOnePastTheLimit) {
  constexpr uint64_t kStreams = 1'000'000;
  policy_.streams = kStreams + 1;
  ASSERT_THAT(Open(), IsOk());
  for (uint64_t first = 0; first < kStreams; first += 10'000) {
    op::Import import;
    for (uint64_t i = first; i < first + 10'000; ++i) {
      import.streams.push_back({absl::StrCat("job-", i), At(100 + i, i)});
    }
    ASSERT_THAT(Do(std::move(import)), IsOk());
  }
  ASSERT_THAT(Open(), IsOk());
  EXPECT_EQ(Do(op::Reserve{"job-987654", 1}), Outcome(At(987754, 987654)));
  EXPECT_THAT(Do(op::Create{.id = "one more"}), FailsWith("TOO_MANY_STREAMS", "1000001"));
}

class RequestIdTest : public StreamRulesTest {};

TEST_F(RequestIdTest, ARepeatGetsTheFirstAnswerWhateverHappenedSince) {
  ASSERT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7, 0)));
  const Outcome refusal = DoOnce(2, op::Reserve{"b", 10});
  const Outcome created = DoOnce(3, op::Create{.id = "b"});
  ASSERT_THAT(Do(op::Reseed{.id = "a", .seed = 8}), IsOk());
  ASSERT_THAT(Open(), IsOk());

  EXPECT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7, 0)));
  EXPECT_THAT(refusal, FailsWith("STREAM_NOT_FOUND", "\"b\""));
  EXPECT_EQ(DoOnce(2, op::Reserve{"b", 10}), refusal);
  EXPECT_EQ(DoOnce(3, op::Create{.id = "b"}), created);
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(8, 0)));
}

TEST_F(RequestIdTest, IdsOfAnySizeMayComeInAnyOrder) {
  const uint64_t sequences[] = {5, 2, ~uint64_t{0}, 9, uint64_t{1} << 63, 7};
  for (size_t sent = 1; sent <= std::size(sequences); ++sent) {
    for (const bool restarts : {false, true}) {
      if (restarts) {
        ASSERT_THAT(Open(), IsOk());
      }
      for (size_t i = sent; i-- > 0;) {
        EXPECT_EQ(DoOnce(sequences[i], op::Reserve{"a", 10}), Outcome(At(7, 10 * i)));
      }
    }
  }
}

TEST_F(RequestIdTest, AnIdIsNotReusedForOtherContent) {
  ASSERT_THAT(DoOnce(1, op::Reserve{"a", 10}), IsOk());
  EXPECT_THAT(Send({"tenant", {op::Reserve{"a", 11}}, RequestId{"client", 1, 99}}),
              FailsWith("REQUEST_ID_REUSED", "request_id 1"));
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 10)));
}

TEST_F(RequestIdTest, AnIdPastTheWindowIsRefusedAndNotAppliedAgain) {
  ASSERT_THAT(DoOnce(1, op::Reserve{"a", 10}), IsOk());
  now_ += policy_.retry_window;
  ASSERT_THAT(DoOnce(2, op::Reserve{"a", 10}), IsOk());
  EXPECT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7, 0)));

  now_ += std::chrono::seconds(1);
  ASSERT_THAT(DoOnce(3, op::Reserve{"a", 10}), IsOk());
  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(DoOnce(1, op::Reserve{"a", 10}), FailsWith("REQUEST_ID_EXPIRED", "too old"));
  EXPECT_EQ(DoOnce(2, op::Reserve{"a", 10}), Outcome(At(7, 10)));
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 30)));
}

TEST_F(RequestIdTest, ABusyTenantPushesOutOnlyItsOwnAnswers) {
  policy_.receipt_bytes = 1000;
  ASSERT_THAT(Open(), IsOk());
  const Message quiet = {"quiet", {op::Create{.id = "q"}}, RequestId{"client", 1, 1}};
  const Outcome created = Send(quiet);
  for (uint64_t i = 1; i <= 50; ++i) ASSERT_THAT(DoOnce(i, op::Reserve{"a", 1}), IsOk());
  EXPECT_THAT(DoOnce(30, op::Reserve{"a", 1}), FailsWith("REQUEST_ID_EXPIRED", "too old"));
  EXPECT_EQ(DoOnce(45, op::Reserve{"a", 1}), Outcome(At(7, 44)));
  EXPECT_EQ(Send(quiet), Outcome(created.value()));
}

}  // namespace
}  // namespace variate::server
