// The stream store of a single server.
#ifndef VARIATE_SERVER_STREAMS_SQLITE_STORE_H_
#define VARIATE_SERVER_STREAMS_SQLITE_STORE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/streams/durable_file.h"
#include "server/streams/stream_store.h"

namespace variate::server {

// Opens or creates `folder`/streams.db and locks it for as long as the store lives. Refuses a store
// that is in use, damaged, or of a newer schema. `log` becomes streams.db-redo.
absl::StatusOr<std::unique_ptr<StreamStore>> OpenSqliteStore(
    const std::string& folder, StorePolicy policy = {},
    std::unique_ptr<DurableFile> log = MakeSystemFile());

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_SQLITE_STORE_H_
