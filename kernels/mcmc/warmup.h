// Takes chains from nowhere to the posterior, and finds how they should move there.
#ifndef VARIATE_KERNELS_MCMC_WARMUP_H_
#define VARIATE_KERNELS_MCMC_WARMUP_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/chains.h"
#include "kernels/mcmc/metric.h"

namespace variate::mcmc {

// Every statistic is over the chains, not over time, so a few proposals tell enough.
class Warmup {
 public:
  Warmup(Runner& runner, Chains& chains, const Settings& settings);

  // Goes on until the density has stopped rising. FAILED_PRECONDITION if it is nowhere finite,
  // with `odd_datum` as the cause unless that is empty.
  absl::Status Explore(std::string_view odd_datum);
  // It may be called again, for chains that have come further.
  absl::StatusOr<Motion> Tune();
  // Makes the next `Tune` take smaller steps. False if they are as small as it makes them.
  bool TakeMoreCare();

 private:
  bool is_ensemble() const { return chains_.shape().sampler == Sampler::kEnsemble; }
  Motion MotionFor(double time) const;
  // Gives how many chains it restarted. `densities` are those of all chains.
  absl::StatusOr<size_t> RestartStragglers(std::vector<double> densities);
  absl::Status Fit(const Population& sample, double most_growth);
  // Moves the chains, and adapts the step to what happened.
  absl::StatusOr<Population> TuneStep(bool may_grow);
  // The effective samples for each gradient, by the worst unknown.
  absl::StatusOr<double> EfficiencyOf(double time);
  absl::Status TuneTime();

  Runner& runner_;
  Chains& chains_;
  const uint32_t multiple_;
  const bool has_fixed_target_;
  // The chains that adaptation looks at.
  const uint32_t watched_;
  const double first_step_;

  double rejection_;
  double step_;
  double time_ = 1;
  double reach_ = 1;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_WARMUP_H_
