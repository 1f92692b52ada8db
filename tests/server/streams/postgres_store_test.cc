#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "server/streams/postgres_connection.h"
#include "tests/server/streams/store_fixture.h"

namespace variate::server {
namespace {

using testing::HasSubstr;
using testing::Not;
using variate::testing::Eventually;

class PostgresStoreTest : public StoreFixture {
 protected:
  void SetUp() override {
    if (!Postgres::IsAvailable()) GTEST_SKIP() << Postgres::kUnavailable;
  }
};

TEST_F(PostgresStoreTest, ReplicasThatStartTogetherTileTheStreamsAndApplyEachIdOnce) {
  constexpr uint64_t kRequests = 100;
  std::mutex mutex;
  // By tenant and sequence number.
  std::map<std::string, std::map<uint64_t, uint64_t>> offsets;
  const auto replica = [&](const std::string& first, const std::string& second) {
    const auto store = OpenPostgresStore(url_);
    ASSERT_THAT(store, IsOk());
    for (uint64_t i = 1; i <= kRequests; ++i) {
      const std::vector<Operation> operations = {
          op::Create{.id = "a", .seed = 7, .allow_existing = true}, op::Reserve{"a", 10}};
      const std::vector<Message> messages = {{first, operations, RequestId{"client", i, i}},
                                             {second, operations, RequestId{"client", i, i}},
                                             {first, {op::Reserve{"a", 1}}}};
      const auto answers = (*store)->Apply(messages);
      ASSERT_THAT(answers, IsOk());
      const std::scoped_lock lock(mutex);
      for (int j = 0; j < 2; ++j) {
        const uint64_t offset = (*answers)[j].value()[1].value().next.offset;
        ASSERT_EQ(offsets[messages[j].tenant].try_emplace(i, offset).first->second, offset);
      }
    }
  };
  {
    std::vector<std::jthread> replicas;
    for (int i = 0; i < 3; ++i) {
      replicas.emplace_back(replica, "tenant", "other");
      replicas.emplace_back(replica, "other", "tenant");
    }
  }
  ASSERT_THAT(Open(), IsOk());
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, kRequests * (10 + 3))));
}

TEST_F(PostgresStoreTest, IssuesNothingWhileTheDatabaseIsDownAndResumesExactly) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  ASSERT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7, 0)));
  SharedPostgres().Crash();
  EXPECT_THAT(DoOnce(2, op::Reserve{"a", 10}), FailsWith("STORE_FAILED", "PostgreSQL"));
  EXPECT_THAT(store_->List({.tenant = "tenant", .limit = 9}), FailsWith("STORE_FAILED", ""));

  // The store's own setting counts, or this commit would wait ten seconds to be written.
  SharedPostgres().Start("-c synchronous_commit=off -c wal_writer_delay=10s");
  EXPECT_EQ(DoOnce(2, op::Reserve{"a", 10}), Outcome(At(7, 10)));
  SharedPostgres().Crash();
  SharedPostgres().Start();
  EXPECT_EQ(Do(op::Get{"a"}), Outcome(At(7, 20)));
  EXPECT_EQ(DoOnce(1, op::Reserve{"a", 10}), Outcome(At(7, 0)));
}

TEST_F(PostgresStoreTest, ACommitThatReachedNoStandbyIsNotShown) {
  ASSERT_THAT(Open(), IsOk());
  ASSERT_THAT(Do(op::Create{.id = "a", .seed = 7}), IsOk());
  SharedPostgres().Crash();
  SharedPostgres().Start("-c synchronous_standby_names=absent -c client_min_messages=error");
  // The second attempt finds the first's receipt, which the standby does not have either.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::jthread administrator([&] {
      EXPECT_TRUE(Eventually([&] {
        return SharedPostgres().Run(url_,
                                    "SELECT pg_cancel_backend(pid) FROM pg_stat_activity "
                                    "WHERE wait_event = 'SyncRep'") == "t\n";
      }));
    });
    EXPECT_THAT(DoOnce(1, op::Reserve{"a", 10}), FailsWith("STORE_FAILED", "replication"));
  }
  SharedPostgres().Crash();
  SharedPostgres().Start();
}

TEST_F(PostgresStoreTest, AReplicaThatHangsLosesItsLock) {
  ASSERT_THAT(Open(), IsOk());
  PostgresConnection hung(url_);
  hung.Begin();
  hung.Send("LOCK variate_tenants");
  hung.Await();
  ASSERT_THAT(hung.status(), IsOk());
  EXPECT_THAT(Do(op::Create{.id = "a"}), IsOk());
  EXPECT_THAT(hung.Commit(), Not(IsOk()));
}

TEST_F(PostgresStoreTest, ANewerSchemaStopsOldServers) {
  ASSERT_THAT(Open(), IsOk());
  SharedPostgres().Run(url_, "UPDATE variate_schema SET version = 2");
  EXPECT_THAT(Do(op::Create{.id = "a"}), FailsWith("FAILED_PRECONDITION", "schema version 2"));
  EXPECT_THAT(Open(), FailsWith("FAILED_PRECONDITION", "schema version 2"));
  EXPECT_EQ(SharedPostgres().Run(url_, "SELECT count(*) FROM variate_streams"), "0\n");
}

TEST_F(PostgresStoreTest, ADatabaseThatDoesNotSyncIsRefused) {
  SharedPostgres().Crash();
  SharedPostgres().Start("-c fsync=off");
  EXPECT_THAT(Open(), FailsWith("FAILED_PRECONDITION", "fsync"));
  SharedPostgres().Crash();
  SharedPostgres().Start();
}

TEST_F(PostgresStoreTest, AnotherHostNeedsTlsUnlessTheUrlSaysOtherwise) {
  SharedPostgres().Crash();
  SharedPostgres().Start("-h 127.0.0.2");
  EXPECT_THAT(OpenPostgresStore(url_ + "&host=127.0.0.2"), FailsWith("STORE_FAILED", "SSL"));
  EXPECT_THAT(OpenPostgresStore(url_ + "&host=127.0.0.2&sslmode=disable"), IsOk());
}

TEST_F(PostgresStoreTest, AServiceFileDoesNotEscapeTheNeedForTls) {
  SharedPostgres().Crash();
  SharedPostgres().Start("-h 127.0.0.2");
  const std::string file = folder_.path() + "/services";
  for (const std::string name : {"far", "localhost"}) {
    std::ofstream(file) << "[" << name << "]\nhostaddr=127.0.0.2\nsslmode=disable\n";
    setenv("PGSERVICEFILE", file.c_str(), 1);
    const std::string url = url_ + "&service=" + name;
    EXPECT_THAT(OpenPostgresStore(url), FailsWith("STORE_FAILED", "SSL"));
    EXPECT_THAT(OpenPostgresStore(url + "&sslmode=disable"), IsOk());
    for (const auto& [variable, value] :
         {std::pair("PGSERVICE", name.c_str()), {"PGSSLMODE", "require"}}) {
      setenv(variable, value, 1);
      EXPECT_THAT(OpenPostgresStore(url_), FailsWith("STORE_FAILED", "SSL")) << variable;
    }
    for (const char* variable : {"PGSERVICEFILE", "PGSERVICE", "PGSSLMODE"}) unsetenv(variable);
  }
}

TEST(PostgresUrlTest, AMistakeDoesNotShowThePassword) {
  const auto store = OpenPostgresStore("postgresql://me:secret%zz@localhost/streams");
  EXPECT_THAT(store, FailsWith("INVALID_ARGUMENT", "percent-encoded"));
  EXPECT_THAT(store.status().message(), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace variate::server
