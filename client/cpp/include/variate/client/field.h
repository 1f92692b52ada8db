// What a sample is made of.
#ifndef VARIATE_CLIENT_FIELD_H_
#define VARIATE_CLIENT_FIELD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "variate/dtype.h"

namespace variate::client {

// The sizes of the axes. Numbers lie in row-major order.
using Shape = std::vector<uint64_t>;

// One part of a sample. A sample's fields lie one after another, without padding.
struct Field {
  // A program's output. Empty for a distribution or an array.
  std::string name;
  Dtype dtype = Dtype::kFloat64;
  // Empty for one number.
  Shape shape = {};

  friend bool operator==(const Field&, const Field&) = default;
};

// The product of the sizes, or the largest uint64 if it overflows.
uint64_t ElementsOf(const Shape& shape);

// Of one sample.
size_t NumbersOf(std::span<const Field> fields);
size_t BytesOf(std::span<const Field> fields);

// None if the fields' dtypes differ.
std::optional<Dtype> CommonDtype(std::span<const Field> fields);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_FIELD_H_
