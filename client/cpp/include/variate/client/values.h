// The forms in which a caller gives and receives values.
#ifndef VARIATE_CLIENT_VALUES_H_
#define VARIATE_CLIENT_VALUES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "variate/client/range.h"
#include "variate/dtype.h"

namespace variate::client {

static_assert(std::endian::native == std::endian::little, "Values travel little-endian.");

// A type that holds one whole sample of a program: a struct of its outputs in order and without
// padding, or a `std::array`.
template <typename T>
concept Record = std::is_class_v<T> && std::is_trivially_copyable_v<T>;

// A view of the caller's array, which a draw fills. If its elements are numbers, their type is the
// draw's dtype, and a sample takes as many as it has numbers. If they are records, each takes one
// sample.
struct Destination {
  Destination(Dtype dtype, void* data, uint64_t count)
      : dtype(dtype), data(static_cast<std::byte*>(data)), count(count) {}
  Destination(size_t record_bytes, void* data, uint64_t count)
      : record_bytes(record_bytes), data(static_cast<std::byte*>(data)), count(count) {}

  template <std::ranges::contiguous_range Container>
    requires std::ranges::borrowed_range<Container>
  // NOLINTNEXTLINE(google-explicit-constructor): it converts as std::span does.
  Destination(Container&& array)
      : Destination(KindOf<std::ranges::range_value_t<Container>>(), std::ranges::data(array),
                    std::ranges::size(array)) {}

  // The dtype that a draw must have. None for records.
  std::optional<Dtype> demanded_dtype() const {
    return record_bytes == 0 ? std::optional(dtype) : std::nullopt;
  }
  size_t bytes() const { return count * (record_bytes == 0 ? SizeOf(dtype) : record_bytes); }

  // Of numbers.
  Dtype dtype = Dtype::kFloat64;
  // 0 for numbers.
  size_t record_bytes = 0;
  std::byte* data;
  uint64_t count;

 private:
  template <typename T>
  static constexpr auto KindOf() {
    if constexpr (Record<T>) {
      return sizeof(T);
    } else {
      return kDtypeOf<T>;
    }
  }
};

// A view of the caller's numbers, which an upload reads.
struct Values {
  Values(Dtype dtype, const void* data, uint64_t count) : dtype(dtype), data(data), count(count) {}

  template <std::ranges::contiguous_range Container>
    requires(sizeof(std::ranges::range_value_t<Container>) >= 4)
  // NOLINTNEXTLINE(google-explicit-constructor): it converts as std::span does.
  Values(const Container& array)
      : Values(kDtypeOf<std::ranges::range_value_t<Container>>, std::ranges::data(array),
               std::ranges::size(array)) {}

  Dtype dtype;
  const void* data;
  uint64_t count;
};

// Consecutive samples of a draw, still in the buffers that they arrived in.
struct Chunk {
  // Copies the values to `target`, which must have room for them.
  void CopyTo(void* target) const;

  Range range;
  // The number of the draw's samples before this chunk.
  uint64_t index = 0;
  absl::Cord values;
};

// An error from a handler ends the draw with that error. A handler must not throw.
using ChunkHandler = std::function<absl::Status(const Chunk&)>;

enum class Delivery {
  // One chunk at a time, first to last, from any thread.
  kInOrder,
  // As they arrive, from several threads at once.
  kInPlace,
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_VALUES_H_
