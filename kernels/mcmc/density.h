// Evaluates a model at given points.
#ifndef VARIATE_KERNELS_MCMC_DENSITY_H_
#define VARIATE_KERNELS_MCMC_DENSITY_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/target.h"

namespace variate::mcmc {

struct Evaluation {
  // For each point its log density, and then its gradient if that was asked for.
  absl::StatusOr<std::vector<double>> Run(Runner& runner) const;

  std::vector<Field> unknowns;
  Target target;
  // Without a plan if there are no points.
  Runs runs;
};

// Checks, compiles and takes the device's memory, which can take seconds.
absl::StatusOr<Evaluation> PrepareEvaluation(Runner& runner, const ModelSource& source,
                                             std::span<const double> points, bool gradient);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_DENSITY_H_
