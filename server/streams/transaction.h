// The part of `StreamStore::Apply` that is the same for every database.
#ifndef VARIATE_SERVER_STREAMS_TRANSACTION_H_
#define VARIATE_SERVER_STREAMS_TRANSACTION_H_

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/streams/operation.h"
#include "server/streams/stream_store.h"
#include "server/streams/tables.h"

namespace variate::server {

using OpenTables = absl::FunctionRef<std::unique_ptr<Tables>(std::string_view tenant)>;

// Applies each message that is new, answers each repeat from its receipt, and erases old receipts.
// The caller has begun a transaction, and commits it before it shows any answer.
std::vector<Answer> RunTransaction(std::span<const Message> messages, const StorePolicy& policy,
                                   OpenTables open_tables);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_TRANSACTION_H_
