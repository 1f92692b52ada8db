// R-hat and effective sample sizes, as ArviZ and Stan define them.
#ifndef VARIATE_KERNELS_MCMC_CONVERGENCE_H_
#define VARIATE_KERNELS_MCMC_CONVERGENCE_H_

#include <cstddef>
#include <span>
#include <vector>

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

  // Of finite values, one chain after another.
  Convergence Diagnose(std::span<const double> values) const;

 private:
  std::vector<double> Split(std::span<const double> values) const;
  std::vector<double> NormalScores(const std::vector<double>& values) const;

  size_t draws_;
  // Of each rank, and of each halfway between two.
  std::vector<double> scores_;
};

// By linear interpolation, as NumPy's.
double QuantileOf(std::span<const double> sorted, double probability);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_CONVERGENCE_H_
