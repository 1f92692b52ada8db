// The files that decide who may call the server, and their places in a state folder.
#ifndef VARIATE_SERVER_AUTH_ACCESS_FILES_H_
#define VARIATE_SERVER_AUTH_ACCESS_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace variate::server {

// An empty path turns its feature off.
struct AccessFiles {
  bool encrypts() const { return !certificate.empty(); }
  bool authenticates() const { return !tokens.empty() || !client_ca.empty(); }

  std::string certificate;
  std::string private_key;
  std::string client_ca;
  std::string tokens;
};

// Adds the files that the state folder holds to those that were given, and checks that they fit.
absl::StatusOr<AccessFiles> FindAccessFiles(const std::filesystem::path& state, AccessFiles given);

struct ClientFiles {
  std::filesystem::path certificate;
  std::filesystem::path token;
};

// Writes a certificate for this machine and `hosts`, its key, and a first token. Replaces no file.
absl::StatusOr<ClientFiles> InitAccessFiles(const std::filesystem::path& state,
                                            std::vector<std::string> hosts);

// Adds a new token's hash to the state folder's tokens file, and returns the token.
absl::StatusOr<std::string> AddToken(const std::filesystem::path& state, std::string_view tenant);

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_ACCESS_FILES_H_
