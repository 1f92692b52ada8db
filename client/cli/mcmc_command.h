// `variate mcmc`.
#ifndef VARIATE_CLIENT_CLI_MCMC_COMMAND_H_
#define VARIATE_CLIENT_CLI_MCMC_COMMAND_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/table.h"

namespace variate::cli {

struct McmcArguments {
  // A path.
  std::string model;
  // Each is NAME=VALUE.
  std::vector<std::string> parameters;
  // Each is a path, or NAME=PATH.
  std::vector<std::string> data;
  TableOptions table;
  // Only its origin, and whether to plot.
  DrawArguments draw;
  std::string sampler = "hmc";
  std::optional<uint32_t> chains;
  std::optional<uint32_t> draws;
  std::optional<uint32_t> thin;
  std::optional<uint32_t> warmup;
  std::optional<double> target_acceptance;
  std::vector<double> quantiles;
  std::optional<double> hdi_mass;
  std::optional<std::string> output;
  uint32_t output_chains = 16;
  std::optional<uint32_t> output_every;
  // A table of points to evaluate the density at, in place of a run.
  std::optional<std::string> at;
};

// Whether the run has converged.
absl::StatusOr<bool> Mcmc(const Context& context, const McmcArguments& arguments);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_MCMC_COMMAND_H_
