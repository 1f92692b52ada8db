// A posterior as a table, plots or JSON.
#ifndef VARIATE_CLIENT_CLI_MCMC_REPORT_H_
#define VARIATE_CLIENT_CLI_MCMC_REPORT_H_

#include <vector>

#include "client/cli/mcmc_command.h"
#include "client/cli/report.h"
#include "nlohmann/json.hpp"
#include "variate/client/mcmc.h"

namespace variate::cli {

Json ListOf(const auto& items) { return std::vector(items.begin(), items.end()); }

void PrintSummary(const client::Posterior& posterior, const McmcArguments& arguments);

Json ToJson(const client::Posterior& posterior, const McmcArguments& arguments);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_MCMC_REPORT_H_
