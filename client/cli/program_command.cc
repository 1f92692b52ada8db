// `variate program check`.
#include <array>
#include <charconv>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

std::string_view TypeName(v1::Dtype dtype) {
  return dtype == v1::DTYPE_UNSPECIFIED ? "bool" : variate::NameOf(static_cast<Dtype>(dtype));
}

// The double with the digits that the author wrote, such as 0.05 for 0.05f.
double Shortest(float number) {
  std::array<char, 32> text;
  double shortest = number;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), number).ptr, shortest);
  return shortest;
}

Json DefaultOf(const v1::ProgramParameter& parameter) {
  const v1::Number& number = parameter.default_value();
  if (number.has_truth()) return number.truth();
  if (number.has_integer()) return number.integer();
  if (number.has_unsigned_integer()) return number.unsigned_integer();
  return parameter.dtype() == v1::DTYPE_FLOAT32 ? Shortest(static_cast<float>(number.real()))
                                                : number.real();
}

Json Describe(const v1::ProgramParameter& parameter) {
  Json json = {{"name", parameter.name()}, {"dtype", TypeName(parameter.dtype())}};
  if (parameter.has_default_value()) json["default"] = DefaultOf(parameter);
  return json;
}

// An input or an output. An axis of any size is null.
Json Describe(const auto& array) {
  Json shape = Json::array();
  for (const int64_t size : array.shape()) shape.push_back(size < 0 ? Json() : Json(size));
  return {{"name", array.name()}, {"dtype", TypeName(array.dtype())}, {"shape", shape}};
}

Json DescribeAll(const auto& declarations) {
  Json list = Json::array();
  for (const auto& declaration : declarations) list.push_back(Describe(declaration));
  return list;
}

void PrintDeclarations(std::string_view keyword, const Json& declarations) {
  for (const Json& declaration : declarations) {
    std::string line =
        absl::StrCat(keyword, " ", TextOf(declaration["dtype"]), " ", TextOf(declaration["name"]));
    for (const Json& size : declaration.value("shape", Json::array())) {
      absl::StrAppend(&line, "[", size.is_null() ? "" : TextOf(size), "]");
    }
    if (declaration.contains("default"))
      absl::StrAppend(&line, " = ", TextOf(declaration["default"]));
    PrintLine(line);
  }
}

}  // namespace

absl::Status CheckProgram(const Context& context, const std::string& path) {
  const client::Source program = client::ProgramFile(path);
  ABSL_RETURN_IF_ERROR(program.status());
  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const v1::CheckProgramResponse checked, client.CheckProgram(program));
  const Json report = {{"parameters", DescribeAll(checked.parameters())},
                       {"inputs", DescribeAll(checked.inputs())},
                       {"outputs", DescribeAll(checked.outputs())}};
  if (context.json) {
    PrintReport(report, /*as_json=*/true);
  } else {
    PrintDeclarations("param", report["parameters"]);
    PrintDeclarations("input", report["inputs"]);
    PrintDeclarations("output", report["outputs"]);
  }
  return absl::OkStatus();
}

}  // namespace variate::cli
