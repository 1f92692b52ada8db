// Summarises a run's draws, and judges them.
#ifndef VARIATE_KERNELS_MCMC_MARGINALS_H_
#define VARIATE_KERNELS_MCMC_MARGINALS_H_

#include <vector>

#include "absl/status/status.h"
#include "kernels/mcmc/digest.h"
#include "kernels/mcmc/posterior.h"

namespace variate::mcmc {

inline constexpr double kMaxRHat = 1.01;

// Fills in the marginals, the effective samples and the returned draws, and adds the problems that
// the draws show. The posterior has its sizes already.
absl::Status Summarize(Runner& runner, std::vector<Tally> tallies, const Settings& settings,
                       Posterior& posterior);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_MARGINALS_H_
