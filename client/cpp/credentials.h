// Loads what a client needs to prove who it is and to trust its server.
#ifndef VARIATE_CLIENT_CPP_CREDENTIALS_H_
#define VARIATE_CLIENT_CPP_CREDENTIALS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "variate/client/options.h"

namespace variate::client {

struct Credentials {
  bool tls = false;
  // PEM text, or empty.
  std::string authority;
  std::string certificate;
  std::string key;
  // Fit for a header, or empty.
  std::string token;
};

// Refuses a token that would leave this host in plaintext. No error quotes a token or a key.
absl::StatusOr<Credentials> LoadCredentials(const ClientOptions& options);

// Whether `server` is plainly a unix socket, or a loopback address with a port.
bool IsOnThisHost(std::string_view server);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_CREDENTIALS_H_
