// A checked distribution whose sample is a vector, or an element of an array.
#ifndef VARIATE_KERNELS_VECTORS_VECTOR_RECIPE_H_
#define VARIATE_KERNELS_VECTORS_VECTOR_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/job/backend.h"

namespace variate {

namespace vectors {
struct VectorSampler;
}

// A reduction holds a tile of samples at a time.
inline constexpr size_t kMaxReducedVector = 2048;

struct VectorRecipe {
  // Over `table`.
  std::shared_ptr<const vectors::VectorSampler> sampler;
  Field field;
  // The rough cost of a sample, in uniform floats.
  double cost = 1;
  std::shared_ptr<const std::vector<std::byte>> table = nullptr;
  // On the device. Null if the items are their own indices.
  const void* population = nullptr;
};

// Where the first of a slice's values that are not yet made goes.
inline std::byte* FirstUnmade(const Slice& slice) {
  const Progress& progress = *slice.progress;
  const size_t bytes = slice.plan->sample_bytes();
  return progress.done * bytes +
         (progress.arrays.empty() ? slice.values : progress.arrays[0] + progress.first_row * bytes);
}

}  // namespace variate

#endif  // VARIATE_KERNELS_VECTORS_VECTOR_RECIPE_H_
