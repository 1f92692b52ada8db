// Estimates a mass matrix from many chains' positions and gradients.
#ifndef VARIATE_KERNELS_MCMC_METRIC_H_
#define VARIATE_KERNELS_MCMC_METRIC_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace variate::mcmc {

struct Metric {
  static Metric Identity(size_t dimensions, bool is_dense);

  // The inverse mass matrix is root root'. The root is lower triangular and in row-major order, or
  // only its diagonal.
  std::vector<double> root;
  // The largest standard deviation of the positions, in the units that the root sets.
  double reach = 1;
};

// Takes the geometric mean of the positions' covariance and the inverse of the gradients'. For a
// normal density that is its covariance wherever the points lie, so it serves long before the
// chains have converged (Seyboldt, Carlson and Carpenter, in nutpie). No scale exceeds the
// positions' own by more than `most_growth`. Absent if the points do not vary, or overflow.
std::optional<Metric> FitMetric(std::span<const double> positions,
                                std::span<const double> gradients, size_t dimensions, bool is_dense,
                                double most_growth);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_METRIC_H_
