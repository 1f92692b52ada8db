#include "server/streams/postgres_store.h"

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "server/streams/postgres_connection.h"
#include "server/streams/postgres_tables.h"
#include "server/streams/transaction.h"

namespace variate::server {
namespace {

class PostgresStore final : public StreamStore {
 public:
  PostgresStore(const std::string& url, StorePolicy policy)
      : policy_(std::move(policy)), connection_(url) {}

  absl::Status Open() {
    connection_.Begin();
    connection_.Send("SELECT WHERE current_setting('fsync') = 'off'", {}, [this](const auto&) {
      connection_.Fail(absl::FailedPreconditionError(
          "PostgreSQL runs with fsync = off, so a power loss would repeat ranges: turn it on"));
    });
    Migrate(connection_);
    CheckSchema(connection_);
    return connection_.Commit();
  }

  // A commit of draws takes two round trips: one to lock and read, and one to write.
  absl::StatusOr<std::vector<Answer>> Apply(std::span<const Message> messages) override {
    // All replicas lock tenants in this order, so none waits for another in a circle.
    std::map<std::string_view, std::vector<const Message*>> by_tenant;
    for (const Message& message : messages) by_tenant[message.tenant].push_back(&message);
    connection_.Begin();
    CheckSchema(connection_);
    std::map<std::string_view, std::unique_ptr<Tables>> tables;
    for (const auto& [tenant, own] : by_tenant) {
      tables[tenant] = LockTablesOf(connection_, tenant, own);
    }
    connection_.Await();
    std::vector<Answer> answers = RunTransaction(
        messages, policy_, [&](std::string_view tenant) { return std::move(tables[tenant]); });
    ABSL_RETURN_IF_ERROR(connection_.Commit());
    return answers;
  }

  bool is_remote() const override { return true; }

  absl::StatusOr<std::vector<NamedStream>> List(const ListQuery& query) override {
    connection_.Begin();
    CheckSchema(connection_);
    std::vector<NamedStream> streams = ListStreams(connection_, query);
    ABSL_RETURN_IF_ERROR(connection_.Commit());
    return streams;
  }

 private:
  StorePolicy policy_;
  PostgresConnection connection_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StreamStore>> OpenPostgresStore(const std::string& url,
                                                               StorePolicy policy) {
  auto store = std::make_unique<PostgresStore>(url, std::move(policy));
  ABSL_RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace variate::server
