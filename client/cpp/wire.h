// Translates between the client's types and the API's messages.
#ifndef VARIATE_CLIENT_CPP_WIRE_H_
#define VARIATE_CLIENT_CPP_WIRE_H_

#include <optional>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "variate/client/range.h"
#include "variate/client/source.h"

namespace variate::client {

v1::Address ToMessage(const VersionedAddress& address);
VersionedAddress FromMessage(const v1::Address& message);

// Without a dtype, the source keeps its default.
v1::Source ToMessage(const Source& source, std::optional<Dtype> dtype);

// Whether a draw from here moves a stream, and so needs a request id.
bool Reserves(const Origin& origin);

// Refuses text that is not UTF-8, which would make the whole message unreadable to the server.
absl::Status CheckText(const google::protobuf::Message& message);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_WIRE_H_
