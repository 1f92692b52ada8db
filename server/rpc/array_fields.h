// Checks and translates the fields that name and describe arrays.
#ifndef VARIATE_SERVER_RPC_ARRAY_FIELDS_H_
#define VARIATE_SERVER_RPC_ARRAY_FIELDS_H_

#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "server/arrays/array_store.h"
#include "server/rpc/fields.h"
#include "variate/v1/arrays.pb.h"

namespace variate::server {

inline absl::StatusOr<ArrayStore::Reference> ReadReference(std::string_view field,
                                                           const v1::ArrayReference& reference,
                                                           const Limits& limits) {
  ABSL_RETURN_IF_ERROR(CheckName(field, reference.name(), limits));
  if (!reference.has_version()) return ArrayStore::Reference{reference.name()};
  return ArrayStore::Reference{reference.name(), reference.version()};
}

inline void WriteArray(const ArrayInfo& array, v1::Array& out) {
  out.set_name(array.name);
  out.set_dtype(static_cast<v1::Dtype>(array.dtype));
  out.mutable_shape()->Assign(array.shape.begin(), array.shape.end());
  out.set_version(array.version);
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_ARRAY_FIELDS_H_
