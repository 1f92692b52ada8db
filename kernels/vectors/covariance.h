// Factorises a covariance matrix, with the same bits on every machine.
#ifndef VARIATE_KERNELS_VECTORS_COVARIANCE_H_
#define VARIATE_KERNELS_VECTORS_COVARIANCE_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace variate::vectors {

// How far correlations may be from symmetric and from positive semidefinite.
inline constexpr double kCorrelationTolerance = 1e-8;

// The outer products of the columns add up to the covariance.
struct Factor {
  std::vector<std::vector<double>> columns;
  // Whether column k starts with k zeros.
  bool triangular = true;
};

// Cholesky's factor, or with pivoting if the matrix is close to singular. `covariance` is finite
// and symmetric, with `size` rows and no variance below 0. Absent unless it is semidefinite.
std::optional<Factor> Factorise(std::span<const double> covariance, size_t size);

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_COVARIANCE_H_
