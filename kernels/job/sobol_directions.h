// Sobol's direction numbers: Joe and Kuo, "Constructing Sobol sequences with better two-dimensional
// projections" (2008).
#ifndef VARIATE_KERNELS_JOB_SOBOL_DIRECTIONS_H_
#define VARIATE_KERNELS_JOB_SOBOL_DIRECTIONS_H_

#include <cstdint>
#include <span>

namespace variate {

// As `SobolDimension` takes them. The first call takes some milliseconds.
std::span<const uint32_t> SobolDirections();

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SOBOL_DIRECTIONS_H_
