#include "client/cpp/arguments.h"

#include <limits>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cpp/whole_number.h"
#include "client/cpp/wire.h"

namespace variate::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

using Arrays = google::protobuf::Map<std::string, v1::ParameterArray>;

constexpr std::string_view kUnsignedPrefix = "unsigned_";
// A message cannot have 2 GiB.
constexpr size_t kMaxGivenBytes = size_t{1} << 30;

template <typename T>
using Setter = void (Reflection::*)(Message*, const FieldDescriptor*, T) const;

// Stores `value` in a field or appends it to a list. Returns whether there was a value.
template <typename T>
bool Store(std::optional<T> value, const FieldDescriptor& field, Setter<T> set, Setter<T> add,
           Message& message) {
  if (value)
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, *value);
  return value.has_value();
}

template <typename T>
std::optional<T> Parse(bool (*parse)(std::string_view, T*), std::string_view text) {
  T value{};
  return parse(text, &value) ? std::optional(value) : std::nullopt;
}

template <typename T>
absl::Status StoreInteger(std::string_view text, const FieldDescriptor& field, Setter<T> set,
                          Setter<T> add, Message& message) {
  if (Store(ParseWholeNumber<T>(text), field, set, add, message)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("it must be a whole number from ",
                                                 std::numeric_limits<T>::min(), " to ",
                                                 std::numeric_limits<T>::max()));
}

absl::Status AssignValue(std::string_view text, const FieldDescriptor& field, Message& message) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Store(Parse(absl::SimpleAtod, text), field, &Reflection::SetDouble,
                   &Reflection::AddDouble, message)
                 ? absl::OkStatus()
                 : absl::InvalidArgumentError("it must be a number, such as 10.7 or 1e-3");
    case FieldDescriptor::CPPTYPE_BOOL:
      return Store(Parse(absl::SimpleAtob, text), field, &Reflection::SetBool, &Reflection::AddBool,
                   message)
                 ? absl::OkStatus()
                 : absl::InvalidArgumentError("it must be true or false");
    case FieldDescriptor::CPPTYPE_INT32:
      return StoreInteger(text, field, &Reflection::SetInt32, &Reflection::AddInt32, message);
    case FieldDescriptor::CPPTYPE_UINT32:
      return StoreInteger(text, field, &Reflection::SetUInt32, &Reflection::AddUInt32, message);
    case FieldDescriptor::CPPTYPE_INT64:
      return StoreInteger(text, field, &Reflection::SetInt64, &Reflection::AddInt64, message);
    case FieldDescriptor::CPPTYPE_UINT64:
      return StoreInteger(text, field, &Reflection::SetUInt64, &Reflection::AddUInt64, message);
    default:
      return absl::InvalidArgumentError("it cannot be given as text");
  }
}

// Integers if the field takes them and all are whole.
absl::Status AssignNumbers(std::string_view list, const FieldDescriptor& field,
                           v1::ParameterArray& array) {
  std::vector<double> reals;
  std::vector<int64_t> integers;
  for (const std::string_view item : absl::StrSplit(list, ',')) {
    if (!absl::SimpleAtod(item, &reals.emplace_back())) {
      return absl::InvalidArgumentError("it must be a number, or numbers with commas between");
    }
    if (const std::optional<int64_t> whole = ParseWholeNumber<int64_t>(item)) {
      integers.push_back(*whole);
    }
  }
  const bool whole =
      field.cpp_type() != FieldDescriptor::CPPTYPE_DOUBLE && integers.size() == reals.size();
  array = whole ? ToMessage(integers) : ToMessage(reals);
  return absl::OkStatus();
}

absl::Status Assign(const Argument& argument, const FieldDescriptor& field, Message& message,
                    Arrays& arrays) {
  if (argument.array) {
    if (argument.array->given().values().size() > kMaxGivenBytes) {
      return absl::InvalidArgumentError("it must be uploaded first, since it has more than 1 GiB");
    }
    arrays[argument.name] = *argument.array;
    return absl::OkStatus();
  }
  std::string_view list = argument.value;
  const bool bracketed = list.starts_with('[') && list.ends_with(']');
  if (bracketed) list = list.substr(1, list.size() - 2);
  if (field.is_repeated()) {
    for (const std::string_view item : absl::StrSplit(list, ',')) {
      ABSL_RETURN_IF_ERROR(AssignValue(item, field, message));
    }
    return absl::OkStatus();
  }
  if (bracketed) return AssignNumbers(list, field, arrays[argument.name]);
  // It may be a decimal comma.
  if (absl::StrContains(list, ',')) {
    return absl::InvalidArgumentError(
        "it must be one number, with a decimal point, or one for each sample in brackets, as in "
        "[1,2]");
  }
  const FieldDescriptor* wider =
      field.containing_type()->FindFieldByName(absl::StrCat(kUnsignedPrefix, field.name()));
  const bool overflows = ParseWholeNumber(argument.value) > std::numeric_limits<int64_t>::max();
  return AssignValue(argument.value, wider != nullptr && overflows ? *wider : field, message);
}

std::string DefaultOf(const FieldDescriptor& field) {
  if (!field.has_default_value()) return "...";
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return absl::StrCat(field.default_value_double());
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrCat(field.default_value_int64());
    case FieldDescriptor::CPPTYPE_BOOL:
      return field.default_value_bool() ? "true" : "false";
    default:
      return "...";
  }
}

}  // namespace

absl::Status AssignArguments(std::span<const Argument> arguments, Message& message,
                             Arrays& arrays) {
  const Descriptor& type = *message.GetDescriptor();
  std::set<std::string_view> given;
  for (const Argument& argument : arguments) {
    const FieldDescriptor* field = type.FindFieldByName(argument.name);
    if (field == nullptr || argument.name.starts_with(kUnsignedPrefix)) {
      return absl::InvalidArgumentError(
          absl::StrCat("parameter ", argument.name, " is unknown: it takes ",
                       type.field_count() == 0 ? "none" : DescribeParameters(type)));
    }
    if (!given.insert(argument.name).second) {
      return absl::InvalidArgumentError(absl::StrCat(argument.name, " is given twice"));
    }
    ABSL_RETURN_IF_ERROR(Assign(argument, *field, message, arrays)).SetPrepend()
        << argument.name << (argument.array ? "" : " = ") << argument.value << " is not allowed: ";
  }
  return absl::OkStatus();
}

std::string DescribeParameters(const Descriptor& type) {
  std::vector<std::string> parameters;
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (field.name().starts_with(kUnsignedPrefix)) continue;
    parameters.push_back(absl::StrCat(field.name(), "=", DefaultOf(field)));
  }
  return absl::StrJoin(parameters, " ");
}

}  // namespace variate::client
