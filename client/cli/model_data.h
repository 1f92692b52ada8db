// Reads a model and its data from users' files.
#ifndef VARIATE_CLIENT_CLI_MODEL_DATA_H_
#define VARIATE_CLIENT_CLI_MODEL_DATA_H_

#include "absl/status/statusor.h"
#include "client/cli/mcmc_command.h"
#include "variate/v1/mcmc.pb.h"

namespace variate::cli {

// Takes from each file the columns or members whose names the model's text has, so the others may
// hold anything.
absl::StatusOr<v1::Model> ReadModel(const McmcArguments& arguments);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_MODEL_DATA_H_
