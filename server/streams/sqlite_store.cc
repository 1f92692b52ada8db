#include "server/streams/sqlite_store.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/streams/gathering_vfs.h"
#include "server/streams/sqlite_connection.h"
#include "server/streams/sqlite_tables.h"
#include "server/streams/transaction.h"

namespace variate::server {
namespace {

// The exclusive lock keeps a second server out, and the system drops it when the process dies.
// EXTRA syncs the log at each commit, as FULL does, and also the removal of the one rollback
// journal that a new store has, which a power loss could otherwise bring back.
constexpr char kSettings[] = R"sql(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = EXTRA;
  PRAGMA journal_mode = WAL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -65536;
)sql";

class SqliteStore final : public StreamStore {
 public:
  SqliteStore(const std::string& path, StorePolicy policy)
      : path_(path), policy_(std::move(policy)), connection_(path, vfs_.name()) {}

  absl::Status Open() {
    connection_.RunScript(kSettings);
    connection_.Run("BEGIN IMMEDIATE");
    const uint64_t version = SchemaVersion();
    if (version > kSchemaVersion) {
      return absl::FailedPreconditionError(
          absl::StrCat("the stream store ", path_, " has schema version ", version,
                       " and this server knows only up to ", kSchemaVersion, ": run a newer one"));
    }
    if (version == 0) {
      CreateTables(connection_);
      connection_.RunScript(absl::StrCat("PRAGMA user_version = ", kSchemaVersion));
    }
    CheckStructure();
    connection_.Run("COMMIT");
    // A server that was killed between writing a commit and syncing it leaves that commit readable
    // but not durable. A checkpoint syncs it before any answer can show it.
    connection_.RunScript("PRAGMA wal_checkpoint(RESTART)");
    return connection_.status();
  }

  absl::StatusOr<std::vector<Answer>> Apply(std::span<const Message> messages) override {
    connection_.Run("BEGIN IMMEDIATE");
    std::vector<Answer> answers = RunTransaction(messages, policy_, [&](std::string_view tenant) {
      return TablesOf(connection_, recent_, tenant);
    });
    connection_.Run("COMMIT");
    if (!connection_.status().ok()) {
      recent_.Clear();
      return connection_.Rollback();
    }
    recent_.Trim();
    return answers;
  }

  absl::StatusOr<std::vector<NamedStream>> List(const ListQuery& query) override {
    std::vector<NamedStream> streams = ListStreams(connection_, query);
    if (!connection_.status().ok()) return connection_.Rollback();
    return streams;
  }

 private:
  uint64_t SchemaVersion() {
    SqliteConnection::Rows rows = connection_.Query("PRAGMA user_version");
    return rows.Next() ? rows.Integer(0) : 0;
  }

  void CheckStructure() {
    SqliteConnection::Rows rows = connection_.Query("PRAGMA quick_check(1)");
    if (rows.Next() && rows.Bytes(0) != "ok") connection_.ReportDamage(rows.Bytes(0));
  }

  std::string path_;
  StorePolicy policy_;
  GatheringVfs vfs_;
  SqliteConnection connection_;
  RecentStreams recent_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StreamStore>> OpenSqliteStore(const std::string& folder,
                                                             StorePolicy policy) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot make the state folder " + folder);
  // An absolute path cannot be taken for a "file:" URI.
  auto store = std::make_unique<SqliteStore>(std::filesystem::absolute(folder) / "streams.db",
                                             std::move(policy));
  ABSL_RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace variate::server
