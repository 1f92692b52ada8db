// A new store, with a clock that the test moves. It is in PostgreSQL if VARIATE_TEST_POSTGRES is
// set.
#ifndef VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_
#define VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "server/streams/postgres_store.h"
#include "server/streams/sqlite_store.h"
#include "tests/end_to_end/postgres.h"
#include "tests/server/status_matchers.h"
#include "tests/server/temporary_folder.h"

namespace variate::server {

// Hides `variate::testing`.
namespace testing = ::testing;
using variate::testing::Postgres;

inline Postgres& SharedPostgres() {
  static Postgres postgres;
  return postgres;
}

inline Stream At(uint64_t seed, uint64_t offset = 0, uint32_t subsequence = 0) {
  return {.next = {.seed = seed, .subsequence = subsequence, .offset = offset}};
}

class StoreFixture : public testing::Test {
 protected:
  explicit StoreFixture(bool in_postgres = Postgres::IsAvailable())
      : url_(in_postgres ? SharedPostgres().NewUrl() : "") {}

  virtual std::unique_ptr<DurableFile> LogFile() { return MakeSystemFile(); }

  absl::Status Open() {
    store_.reset();
    policy_.clock = [this] { return now_; };
    absl::StatusOr<std::unique_ptr<StreamStore>> store =
        url_.empty() ? OpenSqliteStore(folder_.path(), policy_, LogFile())
                     : OpenPostgresStore(url_, policy_);
    if (!store.ok()) return store.status();
    store_ = *std::move(store);
    return absl::OkStatus();
  }

  Outcome Send(const Message& message) {
    const absl::StatusOr<std::vector<Answer>> answers = store_->Apply({&message, 1});
    return answers.ok() ? OnlyOutcome(answers->front()) : answers.status();
  }

  Outcome Do(Operation operation) { return Send({"tenant", {std::move(operation)}}); }

  Outcome DoOnce(uint64_t sequence, Operation operation) {
    return Send({"tenant", {std::move(operation)}, RequestId{"client", sequence, sequence}});
  }

  std::string DatabasePath() const { return folder_.path() + "/streams.db"; }

  const std::string url_;
  TemporaryFolder folder_;
  StorePolicy policy_;
  std::chrono::system_clock::time_point now_{std::chrono::years(50)};
  std::unique_ptr<StreamStore> store_;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_
