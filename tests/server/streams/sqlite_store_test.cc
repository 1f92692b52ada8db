#include <filesystem>
#include <fstream>
#include <random>

#include "server/streams/sqlite_connection.h"
#include "tests/server/streams/simulated_disk.h"
#include "tests/server/streams/store_fixture.h"

namespace variate::server {
namespace {

class SimulatedDiskTest : public StoreFixture {
 protected:
  SimulatedDiskTest() : StoreFixture(/*in_postgres=*/false) {}

  void TearDown() override { store_.reset(); }

  // The process dies, and writes nothing on its way out.
  void Kill() {
    disk_.StopAfter(0);
    store_.reset();
    disk_.Resume();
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

  void Overwrite(std::streamoff offset) {
    std::fstream file(DatabasePath(), std::ios::in | std::ios::out | std::ios::binary);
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

TEST_F(SqliteStoreTest, AFileCutShortIsRefused) {
  std::filesystem::resize_file(DatabasePath(), 10'000);
  EXPECT_THAT(Open(), FailsWith("STORE_DAMAGED", "streams.db"));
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
