// A sampler as the host hands it to a kernel. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_JOB_PACKED_SAMPLER_H_
#define VARIATE_KERNELS_JOB_PACKED_SAMPLER_H_

#include "variate/distributions/sampler.h"

namespace variate {

// The bytes of any sampler.
struct PackedSampler {
  uint64_t words[24];
};

// `cells` is where this backend keeps the sampler's cells, if it has any.
template <typename Sampler>
VARIATE_INLINE Sampler Unpack(const PackedSampler& packed, const uint32_t* cells) {
  static_assert(sizeof(Sampler) <= sizeof(packed) && __is_trivially_copyable(Sampler));
  // In whole words: a GPU would otherwise load each byte.
  uint64_t loaded[(sizeof(Sampler) + 7) / 8];
  VARIATE_UNROLL
  for (size_t i = 0; i < sizeof(loaded) / 8; ++i) loaded[i] = packed.words[i];
  Sampler sampler;
  memcpy(&sampler, loaded, sizeof(sampler));
  if constexpr (HasCells<Sampler>) sampler.cells = cells;
  return sampler;
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_PACKED_SAMPLER_H_
