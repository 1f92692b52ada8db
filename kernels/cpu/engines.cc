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

// The points that are made at a time. With many dimensions their lines still stay in the cache.
constexpr uint64_t kSobolBlock = 256;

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
  const uint32_t dimensions = recipe.feed.dimensions.value_or(1);
  const uint32_t* directions = SobolDirections().data();
  VisitDtype(recipe.dtype, [&]<typename T>(T) {
    for (uint64_t start = 0; start < count; start += kSobolBlock) {
      const Address first = Advance(address, start);
      const auto now = static_cast<uint32_t>(std::min(count - start, kSobolBlock));
      for (uint32_t d = 0; d < dimensions; ++d) {
        uint32_t words[kSobolBlock];
        kernels.engines->sobol_words(directions, first, d, now, words);
        T column[kSobolBlock];
        kernels.fill[recipe.kernel](recipe.sampler, recipe.cells.data(),
                                    CoordinateAddress(first, d), now, words, column);
        for (uint32_t i = 0; i < now; ++i) {
          std::memcpy(values + ((start + i) * dimensions + d) * sizeof(T), &column[i], sizeof(T));
        }
      }
    }
  });
}

}  // namespace variate::cpu
