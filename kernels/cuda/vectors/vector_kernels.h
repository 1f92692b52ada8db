// Starts the kernels of vector samplers. `cudaGetLastError` tells whether they did start.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_VECTOR_KERNELS_H_
#define VARIATE_KERNELS_CUDA_VECTORS_VECTOR_KERNELS_H_

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/vectors/item_samplers.h"
#include "kernels/vectors/row_samplers.h"

namespace variate::cuda {

inline constexpr size_t kWorkspaceBytes = size_t{160} << 20;
// A pass writes at most this many numbers.
inline constexpr uint32_t kMaxPassNumbers = 1 << 28;

// A multiple of the samples in each tile of Gaussian vectors.
inline constexpr uint32_t kWholeTileSamples = 768;

// Consecutive samples. All pointers are valid on the device.
struct VectorPass {
  Address address;
  uint32_t count;
  vectors::Output output;
  void* workspace;
  cudaStream_t stream;
  uint32_t multiprocessors;
  // As arguments they cost a kernel no instructions and no registers.
  PhiloxKeys keys = PhiloxKeys(address.seed);
};

VARIATE_INLINE constexpr uint32_t DivideUp(uint32_t a, uint32_t b) { return (a - 1) / b + 1; }

// The first of the fewest even parts of `total` that are at most `most`, rounded up to `unit`s. A
// short last part would not fill the device.
constexpr uint64_t EvenPart(uint64_t total, uint64_t most, uint64_t unit = 1) {
  const uint64_t even = (total - 1) / ((total - 1) / most + 1) + 1;
  return std::min(((even - 1) / unit + 1) * unit, most);
}

template <typename T>
void Enqueue(const vectors::Dirichlet<T>& sampler, const VectorPass& pass);
template <typename T>
void Enqueue(const vectors::MultivariateNormal<T>& sampler, const VectorPass& pass);
void Enqueue(const vectors::Multinomial& sampler, const VectorPass& pass);
void Enqueue(const vectors::MultivariateHypergeometric& sampler, const VectorPass& pass);

void Enqueue(const vectors::Tally& tally, const VectorPass& pass);
void Enqueue(const vectors::Picks& picks, const VectorPass& pass);
void Enqueue(const vectors::LonePick& pick, const VectorPass& pass);

// One warp makes a subset, so its `picks` may be at most this.
inline constexpr uint32_t kMaxSubsetPicks = 1 << 16;
void Enqueue(const vectors::Subset& subset, const VectorPass& pass);

// One block sorts at most this many items, and these two take no more.
inline constexpr uint32_t kBlockItems = 3584;
void Enqueue(const vectors::Order& order, const VectorPass& pass);
void Enqueue(const vectors::Race& race, const VectorPass& pass);

// More items are dealt into buckets of at most this many on average. That leaves 17 standard
// deviations of room: fewer than one bucket in 10^60 would overflow.
inline constexpr uint32_t kBucketItems = kBlockItems / 4 * 3;

// Neighbouring buckets of each sample of a pass: at most kBlockItems over all samples.
struct Band {
  vectors::Buckets buckets;
  uint32_t first;
  uint32_t count;
  // The items of earlier buckets.
  uint32_t before;
  // Gets the items of these and earlier buckets, in the pass's first sample.
  uint32_t* through;
  // The items that one block can deal.
  uint32_t dealt;
};
// Lets a block take all the shared memory that it can have, and returns `Band::dealt`.
// `cudaGetLastError` tells whether that worked.
uint32_t PrepareToDeal();
void Enqueue(const vectors::Order& order, const Band& band, const VectorPass& pass);

// Puts `count` items that lie on the device into the output.
void EnqueueItems(const uint64_t* items, uint32_t count, const VectorPass& pass);

// Copies the pass's output, which has `size` numbers a sample, to columns of `capacity` numbers.
void EnqueueColumns(uint32_t size, void* columns, uint32_t capacity, const VectorPass& pass);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_VECTOR_KERNELS_H_
