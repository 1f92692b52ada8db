// A store in a folder of its own, with a clock that the test moves.
#ifndef VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_
#define VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "server/streams/sqlite_store.h"
#include "tests/server/status_matchers.h"
#include "tests/server/temporary_folder.h"

namespace variate::server {

inline Stream At(uint64_t seed, uint64_t offset = 0, uint32_t subsequence = 0) {
  return {.next = {.seed = seed, .subsequence = subsequence, .offset = offset}};
}

class StoreFixture : public testing::Test {
 protected:
  absl::Status Open() {
    store_.reset();
    policy_.clock = [this] { return now_; };
    absl::StatusOr<std::unique_ptr<StreamStore>> store = OpenSqliteStore(folder_.path(), policy_);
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

  TemporaryFolder folder_;
  StorePolicy policy_;
  std::chrono::system_clock::time_point now_{std::chrono::years(50)};
  std::unique_ptr<StreamStore> store_;
};

}  // namespace variate::server

#endif  // VARIATE_TESTS_SERVER_STREAMS_STORE_FIXTURE_H_
