#include "client/cli/exact_probability.h"

#include <limits>
#include <string>
#include <vector>

#include "absl/strings/strip.h"

namespace variate::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Empty for a field that is absent and has no default.
std::vector<long double> NumbersOf(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<long double> numbers;
  if (field->is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      numbers.push_back(
          field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE
              ? reflection.GetRepeatedDouble(message, field, i)
              : static_cast<long double>(reflection.GetRepeatedInt64(message, field, i)));
    }
  } else if (reflection.HasField(message, field) || field->has_default_value()) {
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64:
        return {static_cast<long double>(reflection.GetInt64(message, field))};
      case FieldDescriptor::CPPTYPE_UINT64:
        return {static_cast<long double>(reflection.GetUInt64(message, field))};
      case FieldDescriptor::CPPTYPE_BOOL:
        return {reflection.GetBool(message, field) ? 1.0L : 0.0L};
      default:
        return {reflection.GetDouble(message, field)};
    }
  }
  return numbers;
}

}  // namespace

exact::Below ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype) {
  exact::Below below;
  if (const FieldDescriptor* kind =
          v1::Distribution::descriptor()->FindFieldByNumber(distribution.kind_case())) {
    const Message& message = v1::Distribution::GetReflection()->GetMessage(distribution, kind);
    exact::Parameters parameters = {.dtype = dtype, .reaches_high = true};
    for (int i = 0; i < kind->message_type()->field_count(); ++i) {
      const FieldDescriptor* field = kind->message_type()->field(i);
      const std::vector<long double> numbers = NumbersOf(message, field);
      if (numbers.empty()) continue;
      parameters.lists[std::string(absl::StripPrefix(field->name(), "unsigned_"))] = numbers;
    }
    below = exact::ProbabilityBelow(kind->name(), parameters);
  }
  if (below) return exact::Rounded(below, dtype);
  return [](long double) { return std::numeric_limits<long double>::quiet_NaN(); };
}

}  // namespace variate::cli
