// The draws of a Gaussian vector, as many at a time as one load or store moves.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_NORMAL_GROUPS_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_NORMAL_GROUPS_CUH_

#include "kernels/cuda/shared_tables.cuh"
#include "kernels/vectors/row_samplers.h"

namespace variate::cuda {

template <typename T>
struct alignas(16) Group {
  static constexpr int kSize = 16 / sizeof(T);

  T number[kSize];
};

template <typename T>
using NormalTables = SharedTables<samplers::Normal<T>::kTable>;

// Holds the words of a group, so that those of several can be made side by side.
//
// Each kVariant has its own copy of the outlined code: where two kernels share it, the assembler
// of CUDA 13.0 crashes for compute capabilities 10 and 12.
template <typename T, int kVariant>
class NormalGroup {
 public:
  __device__ __forceinline__ NormalGroup(const Address& address, const PhiloxKeys& keys,
                                         uint32_t group)
      : words_(address, keys, group) {}

  __device__ __forceinline__ Group<T> Draw(const auto& tables) const {
    Group<T> draws;
    words_.DrawAll({{0, 1}}, tables, draws.number);
    return draws;
  }

 private:
  struct Standard : samplers::Normal<T> {};

  vectors::DrawGroup<Standard, Group<T>::kSize> words_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_NORMAL_GROUPS_CUH_
