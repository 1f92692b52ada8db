// The samples that a warp holds in its registers at one time.
#ifndef VARIATE_KERNELS_CUDA_BATCH_CUH_
#define VARIATE_KERNELS_CUDA_BATCH_CUH_

#include "kernels/cuda/warp.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

// Places at which a batch may start: `count` of them from `first`.
struct Starts {
  __device__ __forceinline__ bool Include(uint32_t place) const { return place - first < count; }

  uint32_t first = 0;
  uint32_t count = 0;
};

// The places of a slice from `begin` up to `end`.
struct Places {
  __device__ __forceinline__ bool Cover(uint32_t first, uint32_t count) const {
    return begin <= first && first + count <= end;
  }

  // Where `size` places can start, and all be covered.
  __device__ __forceinline__ Starts StartsOfWhole(uint32_t size) const {
    return {begin, InRegister(Cover(begin, size) ? end - size - begin + 1 : 0)};
  }

  uint32_t begin;
  uint32_t end;
};

// Consecutive samples, dealt to the lanes in groups. This is one lane's share.
template <typename T, int kGroupSize, int kGroupCount>
struct Batch {
  using Value = T;
  static constexpr int kGroup = kGroupSize;
  static constexpr int kGroups = kGroupCount;
  static constexpr int kShare = kGroup * kGroups;
  static constexpr uint32_t kSize = kShare * kWarpThreads;
  static_assert(kMinSpan % kSize == 0 && kSize % kTileColumns == 0);

  struct alignas(16) Group {
    T value[kGroup];
  };

  // A warp's shared memory, where lanes can reach each other's samples.
  struct Stage {
    __device__ __forceinline__ Group* groups() { return reinterpret_cast<Group*>(values); }

    alignas(Group) T values[kSize];
    // The places of samples whose first attempt failed.
    uint32_t queue[kWarpThreads];
  };

  // How far a lane's sample `i` lies from its first.
  __device__ __forceinline__ static uint32_t FromFirst(uint32_t i) {
    return i / kGroup * kGroup * kWarpThreads + i % kGroup;
  }

  // Where this lane's sample `i` lies among the warp's.
  __device__ __forceinline__ static uint32_t IndexOf(uint32_t i) {
    return Lane() * kGroup + FromFirst(i);
  }

  __device__ __forceinline__ T& operator[](int i) { return groups[i / kGroup].value[i % kGroup]; }

  __device__ __forceinline__ void Put(Stage& stage) const {
    __syncwarp();
    VARIATE_UNROLL
    for (int i = 0; i < kGroups; ++i) stage.groups()[i * kWarpThreads + Lane()] = groups[i];
    __syncwarp();
  }

  __device__ __forceinline__ void Take(Stage& stage) {
    VARIATE_UNROLL
    for (int i = 0; i < kGroups; ++i) groups[i] = stage.groups()[i * kWarpThreads + Lane()];
  }

  Group groups[kGroups];
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_BATCH_CUH_
