// The schema of the PostgreSQL store, and all the SQL that depends on it.
#ifndef VARIATE_SERVER_STREAMS_POSTGRES_TABLES_H_
#define VARIATE_SERVER_STREAMS_POSTGRES_TABLES_H_

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/streams/postgres_connection.h"
#include "server/streams/stream_store.h"
#include "server/streams/tables.h"

namespace variate::server {

// Creates the tables unless they exist. Any number of servers may do so at once.
void Migrate(PostgresConnection& connection);

// Fails the transaction if a newer server has changed the schema.
void CheckSchema(PostgresConnection& connection);

// Queues the locking of the tenant and the reading of what `messages` will ask for. The tables can
// be used after the connection's next `Await`, and queue their last writes when they are destroyed.
std::unique_ptr<Tables> LockTablesOf(PostgresConnection& connection, std::string_view tenant,
                                     std::span<const Message* const> messages);

std::vector<NamedStream> ListStreams(PostgresConnection& connection, const ListQuery& query);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_POSTGRES_TABLES_H_
