// The blocks that deal the items of a long permutation into buckets.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_DEALERS_H_
#define VARIATE_KERNELS_CUDA_VECTORS_DEALERS_H_

#include <cstdint>

namespace variate::cuda {

struct Dealers {
  // The items that one holds.
  uint32_t capacity = 0;
  uint32_t at_once = 0;
};

// Lets each take all the shared memory that a block can have on this device. `cudaGetLastError`
// tells whether that worked.
Dealers PrepareToDeal();

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_DEALERS_H_
