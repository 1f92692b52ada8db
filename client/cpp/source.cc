#include "variate/client/source.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cpp/arguments.h"
#include "client/cpp/wire.h"

namespace variate::client {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

Argument::Argument(std::string name, Values numbers)
    : name(std::move(name)), array(ToMessage(numbers)) {}

Argument::Argument(std::string name, const Stored& stored)
    : name(std::move(name)), array(v1::ParameterArray()) {
  *array->mutable_stored() = Elements(stored.name, stored.version).message().array();
}

Source::Source(v1::Source message) {
  message.clear_dtype();
  std::string bytes = message.SerializeAsString();
  state_ = std::make_shared<State>(absl::OkStatus(), std::move(message), std::move(bytes));
}

Source::Source(absl::Status error) : state_(std::make_shared<State>(std::move(error))) {}

Source Distribution(std::string_view name, const std::vector<Argument>& arguments) {
  const Descriptor& kinds = *v1::Distribution::descriptor();
  const FieldDescriptor* kind = kinds.FindFieldByName(name);
  if (kind == nullptr) {
    std::vector<std::string_view> names(kinds.field_count());
    for (int i = 0; i < kinds.field_count(); ++i) names[i] = kinds.field(i)->name();
    return Source(absl::InvalidArgumentError(absl::StrCat(
        "distribution ", name, " is unknown: it must be one of ", absl::StrJoin(names, ", "))));
  }
  v1::Source source;
  const absl::Status status = AssignArguments(
      arguments,
      *v1::Distribution::GetReflection()->MutableMessage(source.mutable_distribution(), kind),
      *source.mutable_arrays());
  if (!status.ok()) {
    return Source(absl::Status(status.code(), absl::StrCat(name, ": ", status.message())));
  }
  return Source(std::move(source));
}

Source Elements(std::string_view array, std::optional<uint64_t> version) {
  v1::Source source;
  source.mutable_array()->set_name(array);
  if (version) source.mutable_array()->set_version(*version);
  return Source(std::move(source));
}

std::vector<std::string> DescribeDistributions() {
  const Descriptor& kinds = *v1::Distribution::descriptor();
  std::vector<std::string> lines(kinds.field_count());
  for (int i = 0; i < kinds.field_count(); ++i) {
    const FieldDescriptor& kind = *kinds.field(i);
    lines[i] = absl::StrCat(kind.name(), " ", DescribeParameters(*kind.message_type()));
    absl::StripTrailingAsciiWhitespace(&lines[i]);
  }
  return lines;
}

}  // namespace variate::client
