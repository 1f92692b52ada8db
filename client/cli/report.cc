#include "client/cli/report.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/names.h"
#include "client/cli/terminal.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

using Row = std::vector<std::string>;

void PrintAligned(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&line, "%-*s  ", static_cast<int>(widths[i]), row[i]);
    }
    PrintLine(absl::StripTrailingAsciiWhitespace(line));
  }
}

void PrintTable(const Json& objects) {
  if (objects.empty()) return;
  std::vector<Row> rows(1);
  for (const auto& field : objects.front().items()) rows.front().push_back(field.key());
  for (const Json& object : objects) {
    Row& row = rows.emplace_back();
    for (const Json& value : object) row.push_back(TextOf(value));
  }
  PrintAligned(rows);
}

void AddFields(const Json& object, const std::string& indent, std::vector<Row>& rows) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_object()) {
      rows.push_back({indent + name});
      AddFields(value, indent + "  ", rows);
    } else if (!value.is_array() && !TextOf(value).empty()) {
      rows.push_back({indent + name, TextOf(value)});
    }
  }
}

}  // namespace

Json ToJson(const client::VersionedAddress& address) {
  return {{"engine", NameOf(address.engine)},
          {"seed", std::to_string(address.seed)},
          {"subsequence", address.subsequence},
          {"offset", std::to_string(address.offset)},
          {"values_version", address.values_version}};
}

Json ToJson(const client::Range& range) {
  Json json = ToJson(range.address);
  json["count"] = range.count;
  if (range.fields.empty() || client::CommonDtype(range.fields))
    json["dtype"] = variate::NameOf(range.dtype);
  for (const auto& [name, dtype, shape] : range.fields) {
    json["fields"].push_back({{"name", name}, {"dtype", variate::NameOf(dtype)}, {"shape", shape}});
  }
  return json;
}

Json ToJson(const client::Array& array, bool as_json) {
  return {{"name", array.name},
          {"dtype", variate::NameOf(array.dtype)},
          {"shape", as_json ? Json(array.shape) : Json(absl::StrJoin(array.shape, ","))},
          {"version", std::to_string(array.version)}};
}

Json ToJson(std::span<const client::Array> arrays, bool as_json) {
  Json list = Json::array();
  for (const client::Array& array : arrays) list.push_back(ToJson(array, as_json));
  return list;
}

Json ToJson(const client::Range& range, const std::optional<client::Array>& array) {
  if (!array) return ToJson(range);
  Json json = ToJson(*array, /*as_json=*/true);
  json["offset"] = std::to_string(range.address.offset);
  json["count"] = range.count;
  return json;
}

std::string JsonMembers(const client::Range& range, const std::optional<client::Array>& array) {
  const std::string object = Serialize(ToJson(range, array));
  return object.substr(1, object.size() - 2);
}

std::string TextOf(const Json& value) {
  if (value.is_string()) return value;
  // JSON has no words for these.
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    return absl::StrCat(value.get<double>());
  }
  return Serialize(value);
}

std::string Serialize(const Json& value) { return value.dump(-1, ' ', /*ensure_ascii=*/true); }

void PrintReport(const Json& report, bool as_json) {
  if (as_json) {
    PrintLine(Serialize(report));
    return;
  }
  std::vector<Row> rows;
  AddFields(report, "", rows);
  PrintAligned(rows);
  for (const Json& value : report) {
    if (value.is_array()) PrintTable(value);
  }
}

}  // namespace variate::cli
