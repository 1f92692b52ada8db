// The forms in which a caller receives values.
#ifndef VARIATE_CLIENT_VALUES_H_
#define VARIATE_CLIENT_VALUES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "variate/client/range.h"
#include "variate/dtype.h"

namespace variate::client {

static_assert(std::endian::native == std::endian::little, "Values travel little-endian.");

// A view of the caller's array. Its element type is the draw's dtype, and its size the count.
struct Destination {
  Destination(Dtype dtype, void* data, uint64_t count)
      : dtype(dtype), data(static_cast<std::byte*>(data)), count(count) {}

  template <std::ranges::contiguous_range Array>
    requires std::ranges::borrowed_range<Array>
  Destination(Array&& array)  // NOLINT(google-explicit-constructor): it converts as std::span does.
      : Destination(kDtypeOf<std::ranges::range_value_t<Array>>, std::ranges::data(array),
                    std::ranges::size(array)) {}

  size_t bytes() const { return count * SizeOf(dtype); }

  Dtype dtype;
  std::byte* data;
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
