// What a run of MCMC is asked for and what it finds. proto/variate/v1/mcmc.proto defines each
// field.
#ifndef VARIATE_KERNELS_MCMC_POSTERIOR_H_
#define VARIATE_KERNELS_MCMC_POSTERIOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace variate::mcmc {

enum class Sampler { kHamiltonian = 1, kEnsemble };

struct Settings {
  Sampler sampler = Sampler::kHamiltonian;
  std::optional<uint32_t> chains = {};
  std::optional<uint32_t> draws = {};
  std::optional<uint32_t> thin = {};
  uint32_t warmup = 1;
  std::optional<double> target_acceptance = {};
  std::vector<double> quantiles = {0.025, 0.5, 0.975};
  double hdi_mass = 0.95;
  uint32_t returned_chains = 0;
  uint32_t returned_every = 1;
};

struct Histogram {
  double low = 0;
  double high = 0;
  std::vector<uint64_t> counts;
  uint64_t below = 0;
  uint64_t above = 0;
};

struct Marginal {
  std::string name;
  double mean = 0;
  double sd = 0;
  std::vector<double> quantiles;
  double hdi_low = 0;
  double hdi_high = 0;
  double r_hat = 0;
  double ess_bulk = 0;
  double ess_tail = 0;
  double autocorrelation_time = 0;
  double mcse_mean = 0;
  double mcse_sd = 0;
  std::vector<double> correlations;
  Histogram histogram;
};

struct Posterior {
  std::vector<Marginal> marginals;
  // Empty if the run has converged.
  std::vector<std::string> problems;
  uint32_t chains = 0;
  uint32_t draws = 0;
  uint32_t thin = 0;
  uint32_t monitored_chains = 0;
  uint64_t warmup_proposals = 0;
  uint64_t proposals = 0;
  double effective_samples = 0;
  double acceptance = 0;
  uint64_t divergences = 0;
  double step_size = 0;
  uint32_t leapfrog_steps = 0;
  double warmup_seconds = 0;
  double sampling_seconds = 0;
  uint32_t returned_chains = 0;
  uint32_t returned_draws = 0;
  std::vector<double> returned;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_POSTERIOR_H_
