// Reads a model and its data from users' files.
#ifndef VARIATE_CLIENT_CLI_MODEL_DATA_H_
#define VARIATE_CLIENT_CLI_MODEL_DATA_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/cli/mcmc_command.h"
#include "variate/v1/mcmc.pb.h"

namespace variate::cli {

// Takes from each file the columns or members whose names the model's text has, so the others may
// hold anything.
absl::StatusOr<v1::Model> ReadModel(const McmcArguments& arguments);

// Gives the model a whole table or .npy file as one array.
absl::Status ReadArray(std::string_view name, const std::string& path, const TableOptions& options,
                       v1::Model& model);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_MODEL_DATA_H_
