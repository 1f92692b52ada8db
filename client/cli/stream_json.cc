#include "client/cli/stream_json.h"

#include <limits>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/names.h"
#include "client/cpp/whole_number.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

absl::Status Refuse(const Json& object, const char* name, std::string_view rule) {
  if (!object.contains(name)) return absl::InvalidArgumentError(absl::StrCat(name, " is missing"));
  const Json& value = object[name];
  return absl::InvalidArgumentError(absl::StrCat(name, " = ",
                                                 value.is_primitive() ? Serialize(value) : "...",
                                                 " is not allowed: it must be ", rule));
}

absl::StatusOr<std::string> ReadText(const Json& object, const char* name) {
  const auto value = object.find(name);
  if (value != object.end() && value->is_string()) {
    if (std::string text = *value; !text.empty()) return text;
  }
  return Refuse(object, name, "a string that is not empty");
}

// A floating-point number is refused: whatever wrote it may have rounded the seed.
template <typename T>
absl::StatusOr<T> ReadWhole(const Json& object, const char* name) {
  const auto value = object.find(name);
  if (value != object.end() && (value->is_string() || value->is_number_unsigned())) {
    const std::string text = value->is_string() ? value->get<std::string>() : Serialize(*value);
    const std::optional<T> number = client::ParseWholeNumber<T>(text);
    if (number && text.find_first_of("eE") == std::string::npos) return *number;
  }
  return Refuse(object, name, absl::StrCat("digits, from 0 to ", std::numeric_limits<T>::max()));
}

absl::StatusOr<client::Stream> ReadStream(const Json& object) {
  client::Stream stream;
  ABSL_ASSIGN_OR_RETURN(stream.id, ReadText(object, "id"));
  ABSL_ASSIGN_OR_RETURN(const std::string name, ReadText(object, "engine"));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> engine, ParseEngine(name));
  stream.next.engine = engine.value_or(Engine::kPhilox);
  ABSL_ASSIGN_OR_RETURN(stream.next.seed, ReadWhole<uint64_t>(object, "seed"));
  ABSL_ASSIGN_OR_RETURN(stream.next.subsequence, ReadWhole<uint32_t>(object, "subsequence"));
  ABSL_ASSIGN_OR_RETURN(stream.next.offset, ReadWhole<uint64_t>(object, "offset"));
  ABSL_ASSIGN_OR_RETURN(stream.next.values_version, ReadWhole<uint32_t>(object, "values_version"));
  return stream;
}

}  // namespace

Json ToJson(const client::Stream& stream) {
  Json json = {{"id", stream.id}};
  json.update(ToJson(stream.next));
  return json;
}

absl::StatusOr<std::vector<client::Stream>> ParseStreams(std::istream& input) {
  Json document;
  try {
    document = Json::parse(input);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    // Drops the library's "[json.exception.parse_error.101] ".
    return absl::InvalidArgumentError(message.substr(message.find(' ') + 1));
  }
  if (!document.contains("streams") || !document["streams"].is_array()) {
    return absl::InvalidArgumentError(R"(it must be an object with a list named "streams")");
  }
  std::vector<client::Stream> streams;
  for (const Json& object : document["streams"]) {
    ABSL_ASSIGN_OR_RETURN(client::Stream stream, ReadStream(object),
                          _.SetPrepend() << "stream " << streams.size() + 1 << ": ");
    streams.push_back(std::move(stream));
  }
  return streams;
}

}  // namespace variate::cli
