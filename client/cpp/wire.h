// Translates between the client's types and the API's messages.
#ifndef VARIATE_CLIENT_CPP_WIRE_H_
#define VARIATE_CLIENT_CPP_WIRE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/map.h"
#include "google/protobuf/message.h"
#include "variate/client/range.h"
#include "variate/client/source.h"

namespace variate::client {

v1::Address ToMessage(const VersionedAddress& address);
VersionedAddress FromMessage(const v1::Address& message);

// Fails for a dtype that this client does not know.
absl::StatusOr<Dtype> FromMessage(v1::Dtype dtype);

// Without a dtype, the source keeps its default.
v1::Source ToMessage(const Source& source, std::optional<Dtype> dtype);

v1::ParameterArray ToMessage(Values numbers);

// Whether the source is a distribution whose sample is one number of the dtype that is asked for.
// The others' fields have to be asked for, and they cannot go in a message of small draws.
bool IsPlain(const v1::Source& source);

// Makes `source` insist on the versions of arrays that a response reported.
void PinVersions(const google::protobuf::Map<std::string, uint64_t>& versions, v1::Source& source);

// Makes a source that counts rows go on from this offset of its first, whatever part is asked for.
void PinRows(uint64_t first_offset, v1::Source& source);

// Whether a draw from here moves a stream, and so needs a request id.
bool Reserves(const Origin& origin);

// Refuses text that is not UTF-8, which would make the whole message unreadable to the server.
absl::Status CheckText(const google::protobuf::Message& message);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_WIRE_H_
