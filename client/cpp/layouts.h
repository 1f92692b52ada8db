// Finds out what a source's samples are made of.
#ifndef VARIATE_CLIENT_CPP_LAYOUTS_H_
#define VARIATE_CLIENT_CPP_LAYOUTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/session.h"
#include "variate/client/field.h"
#include "variate/client/source.h"
#include "variate/client/values.h"

namespace variate::client {

// The fields of a sample, which must all have `dtype` if one is given. Asks the server only for a
// default dtype, a distribution that is not plain, and a program that is new to the session. Moves
// no stream.
absl::StatusOr<std::vector<Field>> FieldsOf(Session& session, const Source& source,
                                            std::optional<Dtype> dtype, const CallOptions& options);

// How many such samples fill `values` exactly.
absl::StatusOr<uint64_t> SamplesThatFill(const Destination& values, std::span<const Field> fields);

// A range of such samples, whose address is not yet known.
Range RangeOf(std::vector<Field> fields, uint64_t count);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_LAYOUTS_H_
