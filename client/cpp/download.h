// Draws one range of any size.
#ifndef VARIATE_CLIENT_CPP_DOWNLOAD_H_
#define VARIATE_CLIENT_CPP_DOWNLOAD_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "client/cpp/session.h"
#include "variate/client/source.h"
#include "variate/client/values.h"

namespace variate::client {

// A small range takes one call. A large one is reserved first, and then fetched by address over
// several connections. Either way a broken call resumes at the address that it had reached, and
// `handler` sees each sample once. Every call sees the same rows and versions of arrays as the
// first, and a program that fails reports its lowest failing offset.
absl::StatusOr<Range> Download(Session& session, const Source& source, const Origin& origin,
                               std::optional<Dtype> dtype, uint64_t count, Delivery delivery,
                               const ChunkHandler& handler, const CallOptions& options);

// The same, in place into an array.
absl::StatusOr<Range> Download(Session& session, const Source& source, const Origin& origin,
                               Destination values, const CallOptions& options);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_DOWNLOAD_H_
