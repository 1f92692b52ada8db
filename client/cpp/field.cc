#include "variate/client/field.h"

#include <limits>

namespace variate::client {

uint64_t ElementsOf(const Shape& shape) {
  uint64_t product = 1;
  for (const uint64_t size : shape) {
    if (__builtin_mul_overflow(product, size, &product)) {
      product = std::numeric_limits<uint64_t>::max();
    }
  }
  return product;
}

size_t NumbersOf(std::span<const Field> fields) {
  size_t numbers = 0;
  for (const Field& field : fields) numbers += ElementsOf(field.shape);
  return numbers;
}

size_t BytesOf(std::span<const Field> fields) {
  size_t bytes = 0;
  for (const Field& field : fields) bytes += ElementsOf(field.shape) * SizeOf(field.dtype);
  return bytes;
}

std::optional<Dtype> CommonDtype(std::span<const Field> fields) {
  std::optional<Dtype> common;
  for (const Field& field : fields) {
    if (common.value_or(field.dtype) != field.dtype) return std::nullopt;
    common = field.dtype;
  }
  return common;
}

}  // namespace variate::client
