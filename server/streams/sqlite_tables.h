// The schema of the SQLite store, and all the SQL that depends on it.
#ifndef VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_
#define VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_

#include <memory>
#include <string_view>
#include <vector>

#include "server/streams/sqlite_connection.h"
#include "server/streams/stream_store.h"
#include "server/streams/tables.h"

namespace variate::server {

inline constexpr uint64_t kSchemaVersion = 1;

void CreateTables(SqliteConnection& connection);

// `tenant` must outlive the tables.
std::unique_ptr<Tables> TablesOf(SqliteConnection& connection, std::string_view tenant);

std::vector<NamedStream> ListStreams(SqliteConnection& connection, const ListQuery& query);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_SQLITE_TABLES_H_
