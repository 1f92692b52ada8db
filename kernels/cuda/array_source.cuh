// Reads a slice of an array, a batch at a time, for `ReduceTile`.
#ifndef VARIATE_KERNELS_CUDA_ARRAY_SOURCE_CUH_
#define VARIATE_KERNELS_CUDA_ARRAY_SOURCE_CUH_

#include "kernels/cuda/batch.cuh"
#include "kernels/cuda/work.h"

namespace variate::cuda {

template <typename T>
class ElementSource {
 public:
  using Samples = Batch<T, 16 / sizeof(T), 4 * sizeof(T) / 4>;
  using Stage = typename Samples::Stage;

  __device__ __forceinline__ ElementSource(const SliceRecord& slice, Stage& stage)
      : elements_(static_cast<const T*>(slice.elements)), count_(slice.count), stage_(stage) {}

  __device__ __forceinline__ Stage& stage() const { return stage_; }

  // Past the slice's end the samples are 0.
  __device__ __forceinline__ Samples Make(uint32_t place) const {
    using Group = typename Samples::Group;
    const T* first = elements_ + place;
    __builtin_assume(__isGlobal(first));
    Samples samples;
    if (place + Samples::kSize <= count_ &&
        reinterpret_cast<uintptr_t>(first) % sizeof(Group) == 0) {
      VARIATE_UNROLL
      for (int i = 0; i < Samples::kGroups; ++i) {
        samples.groups[i] = reinterpret_cast<const Group*>(first)[i * kWarpThreads + Lane()];
      }
    } else {
      VARIATE_UNROLL
      for (int i = 0; i < Samples::kShare; ++i) {
        samples[i] = place + Samples::IndexOf(i) < count_ ? first[Samples::IndexOf(i)] : 0;
      }
    }
    return samples;
  }

 private:
  const T* elements_;
  uint32_t count_;
  Stage& stage_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ARRAY_SOURCE_CUH_
