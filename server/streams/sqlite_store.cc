#include "server/streams/sqlite_store.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/streams/addresses.h"
#include "server/streams/gathering_vfs.h"
#include "server/streams/redo_log.h"
#include "server/streams/sqlite_connection.h"
#include "server/streams/sqlite_tables.h"
#include "server/streams/transaction.h"

namespace variate::server {
namespace {

// The exclusive lock keeps a second server out, and the system drops it when the process dies.
// EXTRA syncs the log at each commit, as FULL does, and also the removal of the one rollback
// journal that a new store has, which a power loss could otherwise bring back.
constexpr char kPragmas[] = R"sql(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = EXTRA;
  PRAGMA journal_mode = WAL;
  PRAGMA secure_delete = OFF;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -65536;
)sql";

// SQLite's transaction stays open from one small commit to the next, and the redo log makes those
// durable. It is committed when the log has no room.
class SqliteStore final : public StreamStore {
 public:
  SqliteStore(const std::string& path, StorePolicy policy, std::unique_ptr<DurableFile> log)
      : path_(path),
        policy_(std::move(policy)),
        connection_(path, vfs_.name()),
        log_(std::move(log)) {}

  // The database alone then holds everything.
  ~SqliteStore() override {
    if (!opened_ || log_.changes().empty()) return;
    Resume();
    CommitDatabase();
  }

  absl::Status Open() {
    connection_.RunScript(kPragmas);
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
    const uint64_t generation = ReadGeneration(connection_);
    if (connection_.status().ok()) connection_.Report(log_.Open(path_ + "-redo", generation));
    Redo(connection_, log_.changes());
    // A server that was killed between a write and its sync, or whose sync failed, leaves that
    // commit readable but not durable. These write it anew before any answer can show it.
    CommitDatabase();
    connection_.RunScript("PRAGMA wal_checkpoint(RESTART)");
    // Only a write starts the log afresh. Until then a recovery could lay its first part over the
    // newer database.
    Resume();
    CommitDatabase();
    opened_ = connection_.status().ok();
    return connection_.status();
  }

  absl::StatusOr<std::vector<Answer>> Apply(std::span<const Message> messages) override {
    Resume();
    recent_.Trim(connection_);
    std::string changes;
    std::vector<Answer> answers = RunTransaction(messages, policy_, [&](std::string_view tenant) {
      return TablesOf(connection_, recent_, changes, tenant);
    });
    if (connection_.status().ok() && !changes.empty()) {
      if (log_.HasRoomFor(changes)) {
        connection_.Report(log_.Append(changes));
      } else {
        CommitDatabase();
      }
      if (log_.IsRemoved()) connection_.ReportDamage("its files were removed while in use");
    }
    if (!connection_.status().ok()) return Abandon();
    return answers;
  }

  absl::StatusOr<std::vector<NamedStream>> List(const ListQuery& query) override {
    Resume();
    recent_.WriteMoves(connection_);
    std::vector<NamedStream> streams = ListStreams(connection_, query);
    if (!connection_.status().ok()) return Abandon();
    return streams;
  }

 private:
  // Afterwards a transaction is open, and holds all that has been answered.
  void Resume() {
    if (connection_.in_transaction()) return;
    connection_.Run("BEGIN IMMEDIATE");
    Redo(connection_, log_.changes());
  }

  void CommitDatabase() {
    recent_.WriteDeferred(connection_);
    // A count could meet the records of another database, or of the one that a backup replaced.
    const uint64_t generation = SeedFromOs();
    WriteGeneration(connection_, generation);
    connection_.Run("COMMIT");
    if (connection_.status().ok()) log_.Restart(generation);
  }

  // What failed may still reach the disk. A record after it would then be redone on the wrong rows,
  // or never read, so the next change has to commit the database.
  absl::Status Abandon() {
    log_.Seal();
    recent_ = {};
    return connection_.Rollback();
  }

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
  RedoLog log_;
  RecentRows recent_;
  bool opened_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StreamStore>> OpenSqliteStore(const std::string& folder,
                                                             StorePolicy policy,
                                                             std::unique_ptr<DurableFile> log) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot make the state folder " + folder);
  // An absolute path cannot be taken for a "file:" URI.
  const std::string path = std::filesystem::absolute(folder) / "streams.db";
  // The database has its first page before the log is made. SQLite would take it for a new one.
  if (std::filesystem::exists(path + "-redo", error) &&
      (std::filesystem::is_empty(path, error) || error == std::errc::no_such_file_or_directory)) {
    return WithReason(
        absl::DataLossError(absl::StrCat(
            "the stream store ", path,
            " is empty or missing, but was in use: restore it and skip ahead, or remove ", path,
            "-redo to start without streams")),
        "STORE_DAMAGED");
  }
  auto store = std::make_unique<SqliteStore>(path, std::move(policy), std::move(log));
  ABSL_RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace variate::server
