// The grammar of `variate mcmc`.
#ifndef VARIATE_CLIENT_CLI_MCMC_OPTIONS_H_
#define VARIATE_CLIENT_CLI_MCMC_OPTIONS_H_

#include <string>

#include "CLI/CLI.hpp"
#include "client/cli/mcmc_command.h"
#include "client/cli/option_types.h"

namespace variate::cli {

inline void AddMcmcOptions(CLI::App& command, McmcArguments& mcmc) {
  command.footer("The exit status is 4 if the run has not converged.");
  command.add_option("model", mcmc.model, "A .vc file")->required();
  command.add_option("parameters", mcmc.parameters, "Each of its params as NAME=VALUE");
  command
      .add_option("--data", mcmc.data,
                  "A table or .json file, read by name; or NAME=FILE[:COLUMN] for one array")
      ->allow_extra_args(false);
  command.add_option("--sampler", mcmc.sampler, "Default: hmc")
      ->check(CLI::IsMember({"hmc", "ensemble"}));
  AddWhole(command, "--chains", mcmc.chains, "Default: 1024, or fewer for a costly model");
  AddWhole(command, "--draws", mcmc.draws, "Kept by each chain. Default: from 256, as needed");
  AddWhole(command, "--thin", mcmc.thin, "The proposals for each kept draw");
  AddWhole(command, "--warmup", mcmc.warmup, "A multiple of the usual warm-up");
  command.add_option("--target-acceptance", mcmc.target_acceptance,
                     "Default: 0.8, or more as needed");
  command.add_option("--quantiles", mcmc.quantiles, "Default: 0.025,0.5,0.975")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--hdi", mcmc.hdi_mass, "The mass of the shortest intervals. Default: 0.95");
  command.add_flag("--plot", mcmc.draw.plot,
                   "Draw each posterior large; with --json, give its histogram");
  CLI::Option* output = AddText(command, "-o,--output", mcmc.output, "A CSV file for draws");
  AddWhole(command, "--output-chains", mcmc.output_chains, "The chains to write")->needs(output);
  AddWhole(command, "--output-every", mcmc.output_every, "Writes each so many draws")
      ->needs(output);
  AddText(command, "--at", mcmc.at, "Only print the log density at each row of this table")
      ->excludes(output);
}

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_MCMC_OPTIONS_H_
