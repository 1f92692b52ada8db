// The rules for an array's shape.
#ifndef VARIATE_SERVER_ARRAYS_SHAPES_H_
#define VARIATE_SERVER_ARRAYS_SHAPES_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"

namespace variate::server {

// The number of elements. Refuses a bad number of sizes, and sizes so large that a count of bytes
// or a program's index could overflow.
absl::StatusOr<uint64_t> CountElements(std::span<const uint64_t> shape);

}  // namespace variate::server

#endif  // VARIATE_SERVER_ARRAYS_SHAPES_H_
