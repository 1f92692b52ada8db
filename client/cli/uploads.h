// Files that a command puts on the server for as long as it runs.
#ifndef VARIATE_CLIENT_CLI_UPLOADS_H_
#define VARIATE_CLIENT_CLI_UPLOADS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/table.h"
#include "variate/client/client.h"

namespace variate::cli {

class Uploads {
 public:
  explicit Uploads(client::Client& client) : client_(client) {}
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  // Deletes the arrays.
  ~Uploads();

  // Each returns the array's name on the server.
  absl::StatusOr<std::string> Add(const NpyArray& array);
  // `text` is FILE, FILE:COLUMN, or @NAME for an array that is there already.
  absl::StatusOr<std::string> Add(const std::string& text, TableOptions options);

 private:
  client::Client& client_;
  std::vector<std::string> names_;
};

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_UPLOADS_H_
