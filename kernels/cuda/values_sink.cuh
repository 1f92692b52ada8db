// Writes a slice's samples to memory.
#ifndef VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_
#define VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

// Each store of the warp covers consecutive bytes, which matters most for the host's memory.
// Rejected samples are written as they are, and overwritten once a warp's worth has gathered.
template <typename Source>
__device__ __forceinline__ void WriteSpan(Source& source, const SliceRecord& slice, uint32_t first,
                                          uint32_t span) {
  using Samples = typename Source::Samples;
  using T = typename Samples::Value;
  const uint32_t skipped = slice.offset % kAlignedSamples;
  const Places places = {max(first, skipped), min(first + span, skipped + slice.count)};
  T* const at_place_zero = static_cast<T*>(slice.output) - skipped;
  __builtin_assume(__isGlobal(at_place_zero));
  const bool aligned = reinterpret_cast<uintptr_t>(at_place_zero) % sizeof(uint4) == 0;
  auto& stage = source.stage();

  for (uint32_t place = first; place < places.end; place += Samples::kSize) {
    uint32_t rejected;
    const Samples samples = source.Try(place, rejected);
    T* const to = at_place_zero + place;
    if (!aligned || !places.Cover(place, Samples::kSize)) {
      samples.Put(stage);
      const uint32_t end = min(places.end - place, Samples::kSize);
#pragma unroll 4
      for (uint32_t i = max(places.begin, place) - place + Lane(); i < end; i += kWarpThreads) {
        to[i] = stage.values[i];
      }
    } else if constexpr (sizeof(typename Samples::Group) == sizeof(uint4)) {
      samples.CopyTo(reinterpret_cast<typename Samples::Group*>(to));
    } else {
      samples.Put(stage);
      VARIATE_UNROLL
      for (uint32_t i = 0; i < sizeof(stage.values) / sizeof(uint4); i += kWarpThreads) {
        reinterpret_cast<uint4*>(to)[i + Lane()] =
            reinterpret_cast<const uint4*>(stage.values)[i + Lane()];
      }
    }
    source.Queue(place, rejected, places, at_place_zero + places.begin);
  }
  source.Finish(places, at_place_zero + places.begin);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_
