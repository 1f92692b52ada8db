#include "client/cli/names.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace variate::cli {
namespace {

using google::protobuf::EnumDescriptor;

// ENGINE_PHILOX is "philox".
std::string ShortName(const EnumDescriptor& type, int number) {
  const google::protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
  if (value == nullptr) return absl::StrCat(number);
  return absl::AsciiStrToLower(value->name().substr(type.name().size() + 1));
}

template <typename T>
absl::StatusOr<std::optional<T>> Parse(const EnumDescriptor& type, std::string_view name) {
  if (name.empty()) return std::nullopt;
  std::vector<std::string> allowed;
  // The first value is UNSPECIFIED.
  for (int i = 1; i < type.value_count(); ++i) {
    const int number = type.value(i)->number();
    if (allowed.emplace_back(ShortName(type, number)) == name) return static_cast<T>(number);
  }
  return absl::InvalidArgumentError(absl::StrCat(absl::AsciiStrToLower(type.name()), " ", name,
                                                 " is unknown: it must be one of ",
                                                 absl::StrJoin(allowed, ", ")));
}

}  // namespace

std::string NameOf(Engine engine) {
  return ShortName(*v1::Engine_descriptor(), static_cast<int>(engine));
}

std::string NameOf(v1::Statistic statistic) {
  return ShortName(*v1::Statistic_descriptor(), statistic);
}

absl::StatusOr<std::optional<Engine>> ParseEngine(std::string_view name) {
  return Parse<Engine>(*v1::Engine_descriptor(), name);
}

absl::StatusOr<std::optional<Dtype>> ParseDtype(std::string_view name) {
  return Parse<Dtype>(*v1::Dtype_descriptor(), name);
}

absl::StatusOr<std::optional<v1::Statistic>> ParseStatistic(std::string_view name) {
  return Parse<v1::Statistic>(*v1::Statistic_descriptor(), name);
}

}  // namespace variate::cli
