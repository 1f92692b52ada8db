// Prints a command's result, for people or as JSON.
#ifndef VARIATE_CLIENT_CLI_REPORT_H_
#define VARIATE_CLIENT_CLI_REPORT_H_

#include <optional>
#include <span>
#include <string>

#include "nlohmann/json_fwd.hpp"
#include "variate/client/array.h"
#include "variate/client/range.h"

namespace variate::cli {

using Json = nlohmann::ordered_json;

// Seeds and offsets are strings, since many JSON readers keep only 53 bits of a number.
Json ToJson(const client::VersionedAddress& address);
Json ToJson(const client::Range& range);
// The version is a string too. For people, so is the shape.
Json ToJson(const client::Array& array, bool as_json);
Json ToJson(std::span<const client::Array> arrays, bool as_json);
// Where values came from: the address, or else the array and the place in it.
Json ToJson(const client::Range& range, const std::optional<client::Array>& array);
// The members of that object, without the braces.
std::string JsonMembers(const client::Range& range, const std::optional<client::Array>& array);

// For people.
std::string TextOf(const Json& value);

// One line of ASCII.
std::string Serialize(const Json& value);

// Prints an object: as JSON, or with a line for each field and a table for a list of objects.
void PrintReport(const Json& report, bool as_json);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_REPORT_H_
