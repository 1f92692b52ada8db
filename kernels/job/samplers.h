// The samplers that the backends have kernels for.
#ifndef VARIATE_KERNELS_JOB_SAMPLERS_H_
#define VARIATE_KERNELS_JOB_SAMPLERS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "variate/variate.h"

namespace variate {

template <typename... Sampler>
struct SamplerList {
  static constexpr int kSize = sizeof...(Sampler);

  template <typename Wanted>
    requires(std::is_same_v<Wanted, Sampler> || ...)
  static constexpr int IndexOf() {
    int index = 0;
    static_cast<void>(((std::is_same_v<Wanted, Sampler> || (++index, false)) || ...));
    return index;
  }
};

namespace samplers {

// clang-format off
using All = SamplerList<
    Bits<uint32_t>, Bits<uint64_t>,
    Uniform<float>, Uniform<double>,
    Integers<int32_t, uint32_t>, Integers<int32_t, uint64_t>,
    Integers<int64_t, uint32_t>, Integers<int64_t, uint64_t>,
    Integers<uint32_t, uint32_t>, Integers<uint32_t, uint64_t>,
    Integers<uint64_t, uint32_t>, Integers<uint64_t, uint64_t>,
    Normal<float>, Normal<double>,
    Lognormal<float>, Lognormal<double>,
    Exponential<float>, Exponential<double>,
    Gamma<float>, Gamma<double>, SmallGamma<float>, SmallGamma<double>,
    TabledPoisson<int32_t>, TabledPoisson<int64_t>, LargePoisson<int32_t>, LargePoisson<int64_t>>;
// clang-format on

}  // namespace samplers

// The bytes of any sampler.
struct PackedSampler {
  uint64_t words[9];
};

// `cells` is where this backend keeps the sampler's alias table, if it has one.
template <typename Sampler>
VARIATE_INLINE Sampler Unpack(const PackedSampler& packed, const uint32_t* cells) {
  static_assert(sizeof(Sampler) <= sizeof(packed) && std::is_trivially_copyable_v<Sampler>);
  const PackedSampler loaded = packed;  // In whole words: a GPU would otherwise load each byte.
  Sampler sampler;
  memcpy(&sampler, loaded.words, sizeof(sampler));
  if constexpr (Sampler::kTable == Table::kAliasCells) sampler.cells = cells;
  return sampler;
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SAMPLERS_H_
