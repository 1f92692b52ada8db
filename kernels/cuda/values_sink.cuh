// Writes a slice's samples to memory.
#ifndef VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_
#define VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

// Writes the part of a staged batch that lies in `places`.
template <typename Samples, typename T>
__device__ __noinline__ void WritePart(const T* staged, uint32_t place, Places places,
                                       T* at_place_zero) {
  __builtin_assume(__isShared(staged));
  __builtin_assume(__isGlobal(at_place_zero));
  const uint32_t end = min(places.end - place, Samples::kSize);
#pragma unroll 4
  for (uint32_t i = max(places.begin, place) - place + Lane(); i < end; i += kWarpThreads) {
    at_place_zero[place + i] = staged[i];
  }
}

// Each store of the warp covers consecutive bytes, which matters most for the host's memory.
// Rejected samples are written as they are, and overwritten once a warp's worth has gathered or the
// source's patience is at an end.
template <typename Source>
__device__ __forceinline__ void WriteSpan(Source& source, const SliceRecord& slice, uint32_t first,
                                          uint32_t span) {
  using Samples = typename Source::Samples;
  using T = typename Samples::Value;
  const uint32_t skipped = slice.offset % kAlignedSamples;
  const Places places = {max(first, skipped), min(first + span, skipped + slice.count)};
  T* const at_place_zero = static_cast<T*>(slice.output) - skipped;
  __builtin_assume(__isGlobal(at_place_zero));
  const bool aligned = reinterpret_cast<uint64_t>(at_place_zero) % sizeof(uint4) == 0;
  const Starts whole = aligned ? places.StartsOfWhole(Samples::kSize) : Starts{};
  auto& stage = source.stage();

  uint4* to = reinterpret_cast<uint4*>(at_place_zero + first) + Lane();
  constexpr int kStores = sizeof(stage.values) / sizeof(uint4) / kWarpThreads;
  uint32_t waited = 0;
  for (uint32_t place = first; place < places.end;
       place += Samples::kSize, to += kStores * kWarpThreads) {
    uint32_t rejected;
    const Samples samples = source.Try(rejected);
    if (!whole.Include(place)) {
      samples.Put(stage);
      WritePart<Samples>(stage.values, place, places, at_place_zero);
    } else {
      // A lane's groups are its stores, unless they are larger.
      constexpr bool kDirect = Samples::kGroups == kStores;
      if constexpr (!kDirect) samples.Put(stage);
      VARIATE_UNROLL
      for (int i = 0; i < kStores; ++i) {
        to[i * kWarpThreads] =
            kDirect ? reinterpret_cast<const uint4*>(samples.groups)[i]
                    : reinterpret_cast<const uint4*>(stage.values)[i * kWarpThreads + Lane()];
      }
    }
    source.Queue(place, rejected, places, at_place_zero + places.begin);
    if (Source::kPatience > 0 && source.queued() > 0 && ++waited == Source::kPatience) {
      source.Finish(places, at_place_zero + places.begin);
      waited = 0;
    }
  }
  source.Finish(places, at_place_zero + places.begin);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VALUES_SINK_CUH_
