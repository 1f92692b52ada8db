#include "client/cpp/wire.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "utf8_validity.h"

namespace variate::client {

using google::protobuf::FieldDescriptor;

v1::Address ToMessage(const VersionedAddress& address) {
  v1::Address message;
  message.set_engine(static_cast<v1::Engine>(address.engine));
  message.set_seed(address.seed);
  message.set_subsequence(address.subsequence);
  message.set_offset(address.offset);
  message.set_values_version(address.values_version);
  return message;
}

VersionedAddress FromMessage(const v1::Address& message) {
  return {{static_cast<Engine>(message.engine()), message.seed(), message.subsequence(),
           message.offset()},
          message.values_version()};
}

absl::StatusOr<Dtype> FromMessage(v1::Dtype dtype) {
  if (std::ranges::count(kDtypes, static_cast<Dtype>(dtype)) == 0) {
    return absl::UnimplementedError("the server's dtype is newer than this client");
  }
  return static_cast<Dtype>(dtype);
}

v1::Source ToMessage(const Source& source, std::optional<Dtype> dtype) {
  v1::Source message = source.message();
  if (dtype) message.set_dtype(static_cast<v1::Dtype>(*dtype));
  return message;
}

v1::ParameterArray ToMessage(Values numbers) {
  v1::ParameterArray array;
  array.mutable_given()->set_dtype(static_cast<v1::Dtype>(numbers.dtype));
  array.mutable_given()->set_values(std::string_view(static_cast<const char*>(numbers.data),
                                                     numbers.count * SizeOf(numbers.dtype)));
  return array;
}

bool IsPlain(const v1::Source& source) {
  const v1::Distribution& kind = source.distribution();
  return source.has_distribution() && source.arrays().empty() && !source.has_dimensions() &&
         !kind.choice().has_size() && !kind.has_permutation() && !kind.has_dirichlet() &&
         !kind.has_multinomial() && !kind.has_multivariate_hypergeometric() &&
         !kind.has_multivariate_normal();
}

void PinVersions(const google::protobuf::Map<std::string, uint64_t>& versions, v1::Source& source) {
  for (const auto& [name, version] : versions) {
    if (source.has_array()) {
      source.mutable_array()->set_version(version);
    } else if (source.has_program()) {
      v1::ArrayReference& input = (*source.mutable_program()->mutable_inputs())[name];
      if (input.name().empty()) input.set_name(name);
      input.set_version(version);
    } else if (source.arrays().contains(name)) {
      source.mutable_arrays()->at(name).mutable_stored()->set_version(version);
    }
  }
}

void PinRows(uint64_t first_offset, v1::Source& source) {
  if ((source.has_program() || !source.arrays().empty()) && !source.has_row_origin()) {
    source.set_row_origin(first_offset);
  }
}

bool Reserves(const Origin& origin) {
  return origin.has_stream() && !origin.stream().has_replay_offset();
}

absl::Status CheckText(const google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool list = field->is_repeated();
    for (int i = 0; i < (list ? reflection.FieldSize(message, field) : 1); ++i) {
      if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
        ABSL_RETURN_IF_ERROR(CheckText(list ? reflection.GetRepeatedMessage(message, field, i)
                                            : reflection.GetMessage(message, field)));
      } else if (field->type() == FieldDescriptor::TYPE_STRING) {
        const std::string text = list ? reflection.GetRepeatedString(message, field, i)
                                      : reflection.GetString(message, field);
        if (!utf8_range::IsStructurallyValid(text)) {
          return absl::InvalidArgumentError(absl::StrCat(field->name(), " = \"",
                                                         absl::CHexEscape(text),
                                                         "\" is not allowed: it must be UTF-8"));
        }
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace variate::client
