// The stream store that replicas share.
#ifndef VARIATE_SERVER_STREAMS_POSTGRES_STORE_H_
#define VARIATE_SERVER_STREAMS_POSTGRES_STORE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/streams/stream_store.h"

namespace variate::server {

// An entry of PostgreSQL's indexes takes at most 2704 bytes.
inline constexpr uint32_t kMaxPostgresIdBytes = 2048;

// Connects to the database at libpq's `url`, and makes the tables if they are missing. Refuses one
// that does not sync, or is of a newer schema. The store connects again whenever it has to.
absl::StatusOr<std::unique_ptr<StreamStore>> OpenPostgresStore(const std::string& url,
                                                               StorePolicy policy = {});

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_POSTGRES_STORE_H_
