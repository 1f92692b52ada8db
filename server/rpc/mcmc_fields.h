// Checks and translates the messages of MCMC.
#ifndef VARIATE_SERVER_RPC_MCMC_FIELDS_H_
#define VARIATE_SERVER_RPC_MCMC_FIELDS_H_

#include "absl/status/statusor.h"
#include "kernels/mcmc/bound_model.h"
#include "kernels/mcmc/posterior.h"
#include "server/rpc/check.h"
#include "server/rpc/program_plans.h"
#include "variate/v1/mcmc.pb.h"

namespace variate::server {

// The result points into `model`.
absl::StatusOr<mcmc::ModelSource> ReadModel(const Check& check, const v1::Model& model,
                                            Versions& versions);
absl::StatusOr<mcmc::Settings> ReadSettings(const v1::SamplePosteriorRequest& request);

void WriteDiagnostics(const mcmc::Settings& settings, const mcmc::Posterior& posterior,
                      v1::Diagnostics& out);
void WriteMarginal(const mcmc::Marginal& marginal, v1::Marginal& out);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_MCMC_FIELDS_H_
