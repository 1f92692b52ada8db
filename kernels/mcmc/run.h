// One run of MCMC, from a model's text to its posterior.
#ifndef VARIATE_KERNELS_MCMC_RUN_H_
#define VARIATE_KERNELS_MCMC_RUN_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/digest.h"
#include "kernels/mcmc/posterior.h"

namespace variate::mcmc {

// The runner must outlive it.
class Run {
 public:
  // Checks, compiles and takes the device's memory, which can take seconds. Each setting must be
  // in its own range.
  static absl::StatusOr<Run> Prepare(Runner& runner, const ModelSource& source, Settings settings);

  const std::vector<Field>& fields() const { return digest_.fields(); }
  // About the most that `Sample` holds on the host.
  size_t host_bytes() const;

  // Call it once.
  absl::StatusOr<Posterior> Sample(const Address& address);

 private:
  Run(Runner& runner, Settings settings, Chains chains, Digest digest)
      : runner_(&runner),
        settings_(std::move(settings)),
        chains_(std::move(chains)),
        digest_(std::move(digest)) {}

  uint32_t MonitoredChains(uint32_t draws) const;
  size_t MonitoredNumbers(uint32_t draws) const;
  uint32_t MostDraws() const;
  // The progress goes from `from` to `to`.
  absl::StatusOr<Posterior> Draw(Motion motion, uint32_t draws, double from, double to);

  Runner* runner_;
  Settings settings_;
  Chains chains_;
  Digest digest_;
  std::string odd_datum_;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_RUN_H_
