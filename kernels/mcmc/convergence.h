// R-hat and effective sample sizes, as ArviZ and Stan define them.
#ifndef VARIATE_KERNELS_MCMC_CONVERGENCE_H_
#define VARIATE_KERNELS_MCMC_CONVERGENCE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace variate::mcmc {

// Vehtari, Gelman, Simpson, Carpenter and Buerkner, "Rank-normalization, folding, and localization"
// (2021).
struct Convergence {
  // NaN for a constant.
  double r_hat = 0;
  // Of the values themselves, which shows a few chains that are very far off.
  double plain_r_hat = 0;
  double ess_bulk = 0;
  double ess_tail = 0;
  double ess_mean = 0;
  // The squared standard error of the standard deviation, over the variance.
  double relative_sd_error = 0;
  std::vector<double> sorted;
};

class Diagnoser {
 public:
  // At least 8 draws in each chain.
  Diagnoser(size_t chains, size_t draws);

  // Of finite values, one chain after another. It often asks `go_on`, and stops at its first error.
  absl::StatusOr<Convergence> Diagnose(std::span<const double> values,
                                       absl::FunctionRef<absl::Status()> go_on) const;

 private:
  // A value, and its place among the draws.
  struct Ranked {
    bool operator<(const Ranked& other) const { return value < other.value; }

    double value;
    size_t place;
  };

  std::vector<double> Split(std::span<const double> values) const;
  // Of the split chains, from all their draws in rising order.
  std::vector<double> NormalScores(std::vector<Ranked> ranked) const;

  size_t draws_;
  // Of each rank, and of each halfway between two.
  std::vector<double> scores_;
};

// Of as many numbers as `a` has, in a fixed order that lets the sums overlap.
double DotProduct(std::span<const double> a, const double* b);

// By linear interpolation, as NumPy's.
double QuantileOf(std::span<const double> sorted, double probability);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_CONVERGENCE_H_
