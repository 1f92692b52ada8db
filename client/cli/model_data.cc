#include "client/cli/model_data.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/text_rows.h"
#include "nlohmann/json.hpp"
#include "variate/client/mcmc.h"
#include "variate/client/source.h"

namespace variate::cli {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr int kMaxAxes = 4;

// The words of the statements that start with `input` or `param`.
Names DeclaredIn(std::string_view text) {
  Names names;
  const auto is_in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  bool declares = false;
  while (!text.empty()) {
    size_t length = std::ranges::find_if_not(text, is_in_word) - text.begin();
    const std::string_view word = text.substr(0, length);
    if (declares && !word.empty()) names.emplace(word);
    declares = (declares && text[0] != ';') || word == "input" || word == "param";
    if (text.starts_with("//")) length = text.find('\n');
    if (text.starts_with("/*")) length = text.find("*/", 2);
    text.remove_prefix(std::clamp<size_t>(length, 1, text.size()));
  }
  return names;
}

// Whether the value is a number, or has the data's shape from `axis` on.
bool Flatten(const nlohmann::json& value, int axis, v1::ModelData& data) {
  if (axis == data.shape_size()) {
    if (!value.is_number() && !value.is_boolean()) return false;
    data.add_values(value.is_boolean() ? (value.get<bool>() ? 1 : 0) : value.get<double>());
    return true;
  }
  return value.is_array() && value.size() == data.shape(axis) &&
         std::ranges::all_of(value,
                             [&](const auto& each) { return Flatten(each, axis + 1, data); });
}

absl::Status ReadJson(const std::string& path, const Names& names, v1::Model& model) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read \"", path, "\""));
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(file);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", error.what()));
  }
  if (!object.is_object()) {
    return absl::InvalidArgumentError(path +
                                      ": the data must be one object, with a member for each name");
  }
  for (const auto& [name, value] : object.items()) {
    if (!names.contains(name)) continue;
    v1::ModelData& data = (*model.mutable_data())[name];
    for (const nlohmann::json* part = &value; part->is_array() && data.shape_size() < kMaxAxes;) {
      data.add_shape(part->size());
      if (part->empty()) break;
      part = &part->front();
    }
    if (Flatten(value, 0, data)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": \"", name, "\" must be a number, or lists of numbers with equal lengths on up to ",
        kMaxAxes, " axes; the first ", data.values_size(), " numbers are in order"));
  }
  return absl::OkStatus();
}

absl::Status ReadColumns(const std::string& path, TableOptions options, const Names& names,
                         v1::Model& model) {
  options.dtype = Dtype::kFloat64;
  // Only a file can be read twice: first for its header.
  if (options.columns.empty() && std::filesystem::is_regular_file(path)) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    if (const auto rows = TextRows::Split(text.view(), options.decimal_mark); rows.ok()) {
      std::ranges::copy_if(rows->names(), std::back_inserter(options.columns),
                           [&](const std::string& name) { return names.contains(name); });
      if (options.columns.empty() && !rows->names().empty()) {
        return absl::InvalidArgumentError(absl::StrCat(
            "no column of ", path, " (", absl::StrJoin(rows->names(), ", ").substr(0, 300),
            ") has the name of an input: give --data NAME=", path, ":COLUMN"));
      }
    }
  }
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(path, options));
  const std::vector<std::string> found = table.Names();
  for (size_t i = 0; i < found.size(); ++i) {
    if (names.contains(found[i]) || options.columns.empty())
      client::SetData(model, found[i], table.Column(i));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadArray(std::string_view name, const std::string& path, const TableOptions& options,
                       v1::Model& model) {
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(path, options));
  const size_t width = table.width();
  std::vector<double> values(table.rows() * width);
  for (size_t j = 0; j < width; ++j) {
    for (size_t i = 0; const double value : table.Column(j)) values[i++ * width + j] = value;
  }
  client::SetData(model, name, values, table.array.shape);
  return absl::OkStatus();
}

absl::StatusOr<v1::Model> ReadModel(const McmcArguments& arguments) {
  const client::Source file = client::ProgramFile(arguments.model);
  ABSL_RETURN_IF_ERROR(file.status());
  v1::Model model;
  model.set_text(file.message().program().text());
  if (model.text().empty()) return absl::InvalidArgumentError(arguments.model + " is empty");
  const Names names = DeclaredIn(model.text());
  for (const std::string& path : arguments.data) {
    v1::Model part;
    const bool is_json =
        absl::AsciiStrToLower(std::filesystem::path(path).extension().string()) == ".json";
    const size_t sign = path.find('=');
    const bool is_named = sign != std::string::npos && names.contains(path.substr(0, sign));
    ABSL_RETURN_IF_ERROR(
        is_named  ? ReadArray(path.substr(0, sign), path.substr(sign + 1), arguments.table, part)
        : is_json ? ReadJson(path, names, part)
                  : ReadColumns(path, arguments.table, names, part));
    for (auto& [name, data] : *part.mutable_data()) {
      if (model.mutable_data()->try_emplace(name, std::move(data)).second) continue;
      return absl::InvalidArgumentError(
          absl::StrCat(path, ": an earlier file has \"", name, "\" too"));
    }
  }
  ABSL_ASSIGN_OR_RETURN(const auto pairs,
                        ParsePairs(arguments.parameters, "a parameter", "NAME=VALUE"));
  for (const auto& [name, text] : pairs) {
    double& value = (*model.mutable_parameters())[name] = text == "true" ? 1 : 0;
    if (text == "true" || text == "false" || absl::SimpleAtod(text, &value)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(name, " = ", text, " is not allowed: it must be a number"));
  }
  return model;
}

}  // namespace variate::cli
