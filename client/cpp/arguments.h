// Sets the fields of a message from text, by reflection.
#ifndef VARIATE_CLIENT_CPP_ARGUMENTS_H_
#define VARIATE_CLIENT_CPP_ARGUMENTS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/map.h"
#include "google/protobuf/message.h"
#include "variate/client/source.h"

namespace variate::client {

// An integer that is too large for its field `x` goes to the field `unsigned_x` if there is one.
// Arrays, and lists for fields that take one number, go to `arrays`.
absl::Status AssignArguments(std::span<const Argument> arguments,
                             google::protobuf::Message& message,
                             google::protobuf::Map<std::string, v1::ParameterArray>& arrays);

// Such as "shape=... scale=1".
std::string DescribeParameters(const google::protobuf::Descriptor& type);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_ARGUMENTS_H_
