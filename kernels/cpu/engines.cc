#include "kernels/cpu/engines.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cpu/engine_kernels.h"
#include "kernels/job/sobol_directions.h"
#include "kernels/job/xorwow_jumps.h"
#include "variate/engines/sobol.h"

namespace variate::cpu {
namespace {

class RowBuffer final : public Buffer {
 public:
  std::span<std::byte> bytes() const override {
    return std::as_writable_bytes(std::span(&row_, 1));
  }

 private:
  mutable XorwowRow row_;
};

// The points and the dimensions that are made at a time. They stay in the first-level cache.
constexpr uint32_t kSobolBlock = 512;
constexpr uint32_t kSobolColumns = 8;

// Writes the first `count` points of kColumns columns as rows, `stride` numbers apart.
template <uint32_t kColumns, typename T>
void Interleave(const T (*columns)[kSobolBlock], uint32_t count, size_t stride, std::byte* rows) {
  for (uint32_t i = 0; i < count; ++i, rows += stride * sizeof(T)) {
    T row[kColumns];
    VARIATE_UNROLL
    for (uint32_t c = 0; c < kColumns; ++c) row[c] = columns[c][i];
    std::memcpy(rows, row, sizeof(row));
  }
}

// T has the size of the values.
template <typename T>
void FillSobolBlock(const Kernels& kernels, const SamplerRecipe& recipe, const Address& first,
                    uint32_t count, std::byte* values) {
  const uint32_t dimensions = recipe.feed.dimensions.value_or(1);
  for (uint32_t d = 0; d < dimensions;) {
    const bool several = dimensions - d >= kSobolColumns;
    std::byte* const rows = values + d * sizeof(T);
    T columns[kSobolColumns][kSobolBlock];
    for (uint32_t c = 0; c < (several ? kSobolColumns : 1); ++c, ++d) {
      uint32_t room[kSobolBlock + kSobolSlack];
      kernels.fill[recipe.kernel](
          recipe.sampler, recipe.cells.data(), CoordinateAddress(first, d), count,
          kernels.engines->sobol_words(SobolDirections().data(), first, d, count, room),
          columns[c]);
    }
    (several ? Interleave<kSobolColumns, T> : Interleave<1, T>)(columns, count, dimensions, rows);
  }
}

}  // namespace

void FillFromXorwow(const Kernels& kernels, const SamplerRecipe& recipe, XorwowPool& pool,
                    Address address, uint64_t count, std::byte* values) {
  auto [buffer, continues] = pool.Take(address);
  if (buffer == nullptr) buffer = std::make_unique<RowBuffer>();
  auto& states = *reinterpret_cast<XorwowRow*>(buffer->bytes().data());
  if (!continues) kernels.engines->rebuild_xorwow(FirstLaneState(address), LaneJumps(), states);
  while (count > 0) {
    const uint32_t first = address.offset % kXorwowLanes;
    const uint64_t now = std::min<uint64_t>(count, kXorwowLanes - first);
    uint32_t words[kXorwowLanes];
    kernels.engines->xorwow_words(states,
                                  XorwowSeed(address.seed).CounterOf(address.offset / kXorwowLanes),
                                  first + now == kXorwowLanes, words);
    kernels.fill[recipe.kernel](recipe.sampler, recipe.cells.data(), address, now, words + first,
                                values);
    address.offset += now;
    values += now * SizeOf(recipe.dtype);
    count -= now;
  }
  pool.Keep(address, std::move(buffer));
}

void FillFromSobol(const Kernels& kernels, const SamplerRecipe& recipe, const Address& address,
                   uint64_t count, std::byte* values) {
  const size_t size = SizeOf(recipe.dtype);
  const auto fill = size == 4 ? FillSobolBlock<uint32_t> : FillSobolBlock<uint64_t>;
  for (uint64_t start = 0; start < count; start += kSobolBlock) {
    fill(kernels, recipe, Advance(address, start), std::min<uint64_t>(count - start, kSobolBlock),
         values + start * recipe.feed.dimensions.value_or(1) * size);
  }
}

}  // namespace variate::cpu
