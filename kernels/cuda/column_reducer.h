// Reduces the values of a source whose kernel only writes them, as an array's are reduced.
#ifndef VARIATE_KERNELS_CUDA_COLUMN_REDUCER_H_
#define VARIATE_KERNELS_CUDA_COLUMN_REDUCER_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "kernels/cuda/launcher.h"

namespace variate::cuda {

// Adds the `count` samples after the slice's `Progress::done` to its trees and counts, and with the
// last sets its summaries. Each number of a sample has a column of `capacity` values in `columns`.
// `count` is whole tiles, unless it is the rest.
absl::Status ReduceColumns(Launcher& launcher, const Slice& slice, std::byte* columns,
                           uint64_t capacity, uint64_t count);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_COLUMN_REDUCER_H_
