#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <utility>
#include <vector>

#include "server/streams/sqlite_connection.h"
#include "tests/server/streams/simulated_disk.h"
#include "tests/server/streams/store_fixture.h"

namespace variate::server {
namespace {

class SimulatedDiskTest : public StoreFixture {
 protected:
  SimulatedDiskTest() : StoreFixture(/*in_postgres=*/false) {}

  std::unique_ptr<DurableFile> LogFile() override { return disk_.MakeFile(); }
  void TearDown() override { store_.reset(); }

  // The process dies, and writes nothing on its way out.
  void Kill() {
    disk_.StopAfter(0);
    store_.reset();
    disk_.Resume();
  }

  // Takes `sequence` samples from "a", in a message whose answer is about `bytes` long.
  Outcome Reserve(uint64_t sequence, size_t bytes) {
    std::vector<Operation> operations(1 + bytes / 120, op::Get{std::string(80, 'x')});
    operations.front() = op::Reserve{"a", sequence};
    return Send({"tenant", std::move(operations), RequestId{"client", sequence, sequence}});
  }

  SimulatedDisk disk_;
  std::mt19937_64 random_{2027};
};

TEST_F(SimulatedDiskTest, CrashesAndPowerLossesLoseNothingAndRepeatNothing) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  uint64_t answered = 0;
  for (int crash = 0; crash < 1500; ++crash) {
    Kill();
    if (random_() % 3 != 0) disk_.LosePower(static_cast<double>(random_() % 3) / 2, random_);
    // Some lives end during recovery, and some outlast a checkpoint.
    disk_.StopAfter(random_() % (crash % 100 == 0 ? 800 : 24));
    if (const absl::Status opened = Open(); !opened.ok()) {
      ASSERT_THAT(opened, FailsWith("STORE_FAILED", "I/O error"));
      continue;
    }
    // The request that the crash cut off is sent again.
    Outcome range;
    while ((range = DoOnce(answered + 1, op::Reserve{"a", 10})).ok()) {
      ASSERT_EQ(*range, At(7, 10 * answered++)) << "after crash " << crash;
    }
    ASSERT_THAT(range, FailsWith("STORE_FAILED", "I/O error"));
  }
  EXPECT_GT(answered, 2000);
}

TEST_F(SimulatedDiskTest, CommitsOfAnySizeOutliveFaultsThatPassAndThenACrash) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  // Bounds the disk, which each power loss copies.
  policy_.receipt_bytes = 400'000;
  uint64_t sequence = 0;
  uint64_t offset = 0;
  for (int life = 0; life < 300; ++life) {
    // Any one of the requests that have failed since the last answer may have been applied.
    std::vector<uint64_t> possible = {offset};
    for (uint64_t left = random_() % 6; left > 0; --left) {
      // One page of the redo log, several, or a commit of the database.
      const size_t bytes = std::array{0, 20'000, 300'000}[random_() % 3];
      if (random_() % 3 == 0) disk_.StopAfter(random_() % 8);
      const Outcome range = Reserve(++sequence, bytes);
      disk_.Resume();
      if (range.ok()) {
        ASSERT_EQ(*range, At(7, std::exchange(offset, offset + sequence))) << life;
        possible = {offset};
      } else {
        possible.push_back(offset + sequence);
      }
    }
    Kill();
    disk_.LosePower(static_cast<double>(random_() % 3) / 2, random_);
    ASSERT_THAT(Open(), IsOk());
    offset = Do(op::Get{"a"}).value().next.offset;
    ASSERT_THAT(possible, testing::Contains(offset)) << life;
  }
}

TEST_F(SimulatedDiskTest, ACommitThatFailedAtAnyStepDoesNotUndoTheNext) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  for (uint64_t steps = 0;; ++steps) {
    disk_.StopAfter(steps);
    if (Reserve(steps + 2, 300'000).ok()) break;
    disk_.Resume();
    ASSERT_EQ(Do(op::Reserve{"a", 1}), Outcome(At(7, steps)));
    Kill();
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(Do(op::Get{"a"}), Outcome(At(7, steps + 1)));
  }
}

TEST_F(SimulatedDiskTest, AFailedSyncCostsNothingThatIsAnsweredAfterARestart) {
  disk_.ForgetWhatFailsToSync();
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "b", .seed = 8}), IsOk());
  for (uint64_t steps = 0;; ++steps) {
    ASSERT_THAT(Reserve(2 * steps + 2, 300'000), IsOk());
    disk_.StopAfter(steps);
    if (Reserve(2 * steps + 3, 300'000).ok()) break;
    Kill();
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(Do(op::Reserve{"b", 1}), Outcome(At(8, steps)));
    Kill();
    disk_.LosePower(0, random_);
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(Do(op::Get{"b"}), Outcome(At(8, steps + 1)));
  }
}

TEST_F(SimulatedDiskTest, EveryKindOfChangeIsRedone) {
  policy_.streams = 2;
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(DoOnce(1, op::Create{.id = "gone", .seed = 1}), IsOk());
  now_ += policy_.retry_window * 2;
  ASSERT_THAT(DoOnce(2, op::Create{.id = "a", .seed = 2}), IsOk());
  ASSERT_THAT(Do(op::Delete{"gone"}), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "b", .seed = 3}), IsOk());
  ASSERT_THAT(Do(op::Reseed{.id = "a", .seed = 4}), IsOk());
  ASSERT_THAT(DoOnce(3, op::Reserve{"a", 10}), IsOk());
  Kill();
  disk_.LosePower(0, random_);

  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(store_->List({.tenant = "tenant", .limit = 9}).value(),
              testing::ElementsAre(NamedStream{"a", At(4, 10)}, NamedStream{"b", At(3)}));
  EXPECT_EQ(DoOnce(3, op::Reserve{"a", 10}), Outcome(At(4)));
  EXPECT_THAT(DoOnce(1, op::Create{.id = "gone", .seed = 1}), FailsWith("REQUEST_ID_EXPIRED", ""));
  EXPECT_THAT(Do(op::Create{.id = "c"}), FailsWith("TOO_MANY_STREAMS", ""));
}

TEST_F(SimulatedDiskTest, ACommitThatWasNeverSyncedIsSyncedBeforeItIsShown) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  for (uint64_t steps = 0; steps < 20; ++steps) {
    disk_.StopAfter(steps);
    DoOnce(steps + 1, op::Reserve{"a", 10}).IgnoreError();
    Kill();
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(DoOnce(steps + 1, op::Reserve{"a", 10}), Outcome(At(7, 10 * steps)));
    Kill();
    disk_.LosePower(0, random_);
    ASSERT_THAT(Open(), IsOk());
    ASSERT_EQ(Do(op::Get{"a"}), Outcome(At(7, 10 * (steps + 1))));
  }
}

TEST_F(SimulatedDiskTest, ASmallCommitIsOneWriteAndOneSync) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  disk_.StopAfter(2);
  EXPECT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7)));
  disk_.StopAfter(1);
  EXPECT_THAT(DoOnce(2, op::Reserve{"a", 10}), FailsWith("STORE_FAILED", "I/O error"));
}

TEST_F(SimulatedDiskTest, ALargeCommitJoinsItsPages) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  disk_.StopAfter(10);
  EXPECT_EQ(Reserve(1, 300'000), Outcome(At(7)));
}

TEST_F(SimulatedDiskTest, AFullDiskIssuesNothingUntilThereIsRoom) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  disk_.set_capacity(disk_.used_bytes() + 100'000);
  uint64_t answered = 0;
  while (DoOnce(answered + 1, op::Reserve{"a", 10}).ok()) ASSERT_LT(++answered, 1000);

  EXPECT_THAT(DoOnce(answered + 1, op::Reserve{"a", 10}), FailsWith("STORE_FULL", "is full"));
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 10 * answered)));
  disk_.set_capacity(disk_.used_bytes() + 100'000);
  EXPECT_EQ(DoOnce(answered + 1, op::Reserve{"a", 10}), Outcome(At(7, 10 * answered)));
}

class SqliteStoreTest : public StoreFixture {
 protected:
  SqliteStoreTest() : StoreFixture(/*in_postgres=*/false) {}

  void SetUp() override {
    ASSERT_THAT(Open(), IsOk());
    ASSERT_THAT(DoOnce(1, op::Create{.id = "a", .seed = 7}), IsOk());
    ASSERT_THAT(Do(op::Create{.id = "b", .seed = 8}), IsOk());
    store_.reset();
  }

  void Tamper(const std::string& sql) {
    SqliteConnection connection(DatabasePath());
    connection.RunScript(sql);
    ASSERT_THAT(connection.status(), IsOk());
  }

  // Leaves the files as a crash would, with a record in the redo log for each range.
  void CrashAfterRanges(int count) {
    ASSERT_THAT(Open(), IsOk());
    for (int i = 0; i < count; ++i) ASSERT_THAT(Do(op::Reserve{"a", 1}), IsOk());
    const TemporaryFolder image;
    std::filesystem::copy(folder_.path(), image.path());
    store_.reset();
    std::filesystem::copy(image.path(), folder_.path(),
                          std::filesystem::copy_options::overwrite_existing |
                              std::filesystem::copy_options::recursive);
  }

  void Overwrite(std::streamoff offset, const std::string& suffix = "") {
    std::fstream file(DatabasePath() + suffix, std::ios::in | std::ios::out | std::ios::binary);
    ASSERT_TRUE(file.seekp(offset) << std::string(64, 'x'));
  }
};

TEST_F(SqliteStoreTest, ASecondServerIsRefused) {
  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(OpenSqliteStore(folder_.path()), FailsWith("FAILED_PRECONDITION", "is locked"));
  EXPECT_THAT(Do(op::Reserve{"a", 1}), IsOk());
}

TEST_F(SqliteStoreTest, ANewerSchemaIsRefused) {
  Tamper("PRAGMA user_version = 2");
  EXPECT_THAT(Open(), FailsWith("FAILED_PRECONDITION", "schema version 2"));
}

TEST_F(SqliteStoreTest, ADamagedHeaderIsRefused) {
  Overwrite(0);
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "streams.db"));
}

TEST_F(SqliteStoreTest, ADamagedPageIsRefused) {
  Overwrite(4096);
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "streams.db"));
}

TEST_F(SqliteStoreTest, AnOffsetThatIsNotYetInItsRowIsListedAndGoesWithItsStream) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Reserve{"b", 5}), IsOk());
  ASSERT_THAT(Do(op::Delete{"b"}), IsOk());
  // It gets the serial number of "b".
  ASSERT_THAT(Do(op::Create{.id = "c", .seed = 9}), IsOk());
  ASSERT_THAT(Do(op::Reserve{"a", 3}), IsOk());
  EXPECT_THAT(store_->List({.tenant = "tenant", .limit = 9}).value(),
              testing::ElementsAre(NamedStream{"a", At(7, 3)}, NamedStream{"c", At(9)}));
}

TEST_F(SqliteStoreTest, AfterACleanStopTheDatabaseHoldsEverything) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Reserve{"b", 5}), IsOk());
  store_.reset();
  ASSERT_TRUE(std::filesystem::remove(DatabasePath() + "-redo"));
  ASSERT_THAT(Open(), IsOk());
  EXPECT_EQ(Do(op::Get{"b"}), Outcome(At(8, 5)));
  policy_.streams = 2;
  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(Do(op::Create{.id = "c"}), FailsWith("TOO_MANY_STREAMS", "has 2 streams"));
}

TEST_F(SqliteStoreTest, OnlyTheLastRecordOfTheRedoLogMayBeTorn) {
  CrashAfterRanges(3);
  Overwrite(2 * 4096 + 16, "-redo");
  ASSERT_THAT(Open(), IsOk());
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 2)));
  CrashAfterRanges(3);
  Overwrite(4096 + 16, "-redo");
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "redo log"));
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "redo log"));
}

TEST_F(SqliteStoreTest, AFileCutShortIsRefused) {
  std::filesystem::resize_file(DatabasePath(), 10'000);
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "streams.db"));
}

TEST_F(SqliteStoreTest, AnEmptyOrMissingDatabaseIsNotTakenForANewOne) {
  std::filesystem::resize_file(DatabasePath(), 0);
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "empty or missing"));
  std::filesystem::remove(DatabasePath());
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "empty or missing"));
  std::filesystem::remove(DatabasePath() + "-redo");
  EXPECT_THAT(Open(), IsOk());
}

TEST_F(SqliteStoreTest, NothingIsIssuedOnceItsFilesAreRemoved) {
  ASSERT_THAT(Open(), IsOk());
  for (const char* suffix : {"", "-wal", "-redo"}) std::filesystem::remove(DatabasePath() + suffix);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(Do(op::Reserve{"a", 1}), FailsWith("STORE_DAMAGED", "removed"));
  }
}

TEST_F(SqliteStoreTest, AChangedOffsetStopsTheWholeStore) {
  Tamper("UPDATE streams SET next_offset = 1 WHERE id = 'a'");
  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(Do(op::Reserve{"a", 1}), FailsWith("STORE_DAMAGED", "checksum"));
  EXPECT_THAT(Do(op::Reserve{"b", 1}), FailsWith("STORE_DAMAGED", "checksum"));
}

TEST_F(SqliteStoreTest, AChangedAnswerIsNotRepeated) {
  Tamper("UPDATE receipts SET answer = x'000108000001'");
  ASSERT_THAT(Open(), IsOk());
  EXPECT_THAT(DoOnce(1, op::Create{.id = "a", .seed = 7}), FailsWith("STORE_DAMAGED", "checksum"));
}

}  // namespace
}  // namespace variate::server
