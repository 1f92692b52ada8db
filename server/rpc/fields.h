// Checks and translates the fields that many requests share.
#ifndef VARIATE_SERVER_RPC_FIELDS_H_
#define VARIATE_SERVER_RPC_FIELDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "kernels/job/job.h"
#include "server/options.h"
#include "server/scheduler/buffer_pool.h"
#include "server/streams/operation.h"
#include "variate/v1/address.pb.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

// A field that this server does not know could change what a newer client means, so it is refused.
absl::Status RefuseOwnUnknownFields(const google::protobuf::Message& message);
// Looks into nested messages too.
absl::Status RefuseUnknownFields(const google::protobuf::Message& message);

// For a stream's id and an array's name.
absl::Status CheckName(std::string_view field, std::string_view id, const Limits& limits);

// Both are absent if unspecified.
absl::StatusOr<std::optional<Dtype>> ReadDtype(v1::Dtype dtype);
absl::StatusOr<std::optional<Engine>> ReadEngine(v1::Engine engine);

// Where a draw starts, or the operation that finds it out.
using Origin = std::variant<Address, Operation>;
absl::StatusOr<Origin> ReadOrigin(const v1::Origin& origin, uint64_t count, const Limits& limits);

// `content` is what a repeat must equal.
absl::StatusOr<RequestId> ReadRequestId(const v1::RequestId& id,
                                        const google::protobuf::Message& content);

template <typename Request>
absl::StatusOr<std::optional<RequestId>> RequestIdOf(const Request& request) {
  if constexpr (requires { request.has_request_id(); }) {
    if (request.has_request_id()) return ReadRequestId(request.request_id(), request);
  }
  return std::nullopt;
}

// For a page of streams, arrays or jobs, which must fit in a message whatever their names.
size_t ReadPageSize(uint32_t page_size, const Limits& limits);
// The most that one of them takes in a page.
size_t ListedBytes(const Limits& limits);

void WriteField(const Field& field, v1::Field& out);
void WriteAddress(const Address& address, v1::Address& out);
void WriteStream(const Stream& stream, v1::Address& out);

// The buffer's first `size` bytes, without a copy. The cord holds the lease.
absl::Cord AsCord(Lease buffer, size_t size);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_FIELDS_H_
