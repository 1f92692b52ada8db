// The schema of the SQLite store, and all the SQL that depends on it.
#ifndef VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_
#define VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "server/streams/sqlite_connection.h"
#include "server/streams/stream_store.h"
#include "server/streams/tables.h"

namespace variate::server {

inline constexpr uint64_t kSchemaVersion = 1;

// The rows that were read lately, which spares a draw most of its statements. They are exact, since
// no other connection can write, but must be dropped when a transaction fails. Offsets, usages
// and receipts run ahead of their tables, so most small commits run no statement at all.
class RecentRows {
 public:
  struct Row {
    uint64_t serial = 0;
    Stream stream;
  };
  struct Move {
    uint64_t offset = 0;
    uint64_t checksum = 0;
  };
  struct Tenant {
    absl::flat_hash_map<std::string, Row> streams;
    absl::flat_hash_map<std::string, uint64_t> floors;
    // No receipt of the client has a higher sequence number.
    absl::flat_hash_map<std::string, uint64_t> ceilings;
    std::optional<Receipt> oldest_receipt;
    // Newer than all in the table.
    std::vector<Receipt> deferred_receipts;
    std::optional<Usage> usage;
    bool usage_deferred = false;
  };

  Tenant& Of(std::string_view tenant) { return tenants_[tenant]; }

  void Defer(uint64_t serial, Move move) { moves_[serial] = move; }
  // These bring `streams`, or all the tables, up to date.
  void WriteMoves(SqliteConnection& connection);
  void WriteDeferred(SqliteConnection& connection);

  // Bounds the memory. No tables may be open.
  void Trim(SqliteConnection& connection);

 private:
  absl::node_hash_map<std::string, Tenant> tenants_;
  absl::flat_hash_map<uint64_t, Move> moves_;
};

void CreateTables(SqliteConnection& connection);

// The tables describe each write in `changes`, until that is too long for the redo log. `tenant`
// must outlive them.
std::unique_ptr<Tables> TablesOf(SqliteConnection& connection, RecentRows& recent,
                                 std::string& changes, std::string_view tenant);

// Makes those writes again, on the rows that they first met.
void Redo(SqliteConnection& connection, std::string_view changes);

// Of the redo log's records that follow the database's last commit.
uint64_t ReadGeneration(SqliteConnection& connection);
void WriteGeneration(SqliteConnection& connection, uint64_t generation);

std::vector<NamedStream> ListStreams(SqliteConnection& connection, const ListQuery& query);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_
