#include "variate/client/options.h"

#include <cstdlib>
#include <string_view>

#include "absl/strings/numbers.h"

namespace variate::client {

ClientOptions ClientOptions::FromEnvironment() {
  const auto read = [](const char* name, std::string& target) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') target = value;
  };
  ClientOptions options;
  read("VARIATE_SERVER", options.server);
  read("VARIATE_ARRAY_GROUP", options.array_group);
  read("VARIATE_TLS_CA", options.tls_ca_file);
  read("VARIATE_TLS_CERT", options.tls_cert_file);
  read("VARIATE_TLS_KEY", options.tls_key_file);
  read("VARIATE_TOKEN_FILE", options.token_file);
  read("VARIATE_TOKEN", options.token);
  std::string tls = "false";
  read("VARIATE_TLS", tls);
  // Anything but a clear no turns it on.
  if (!absl::SimpleAtob(tls, &options.tls)) options.tls = true;
  return options;
}

}  // namespace variate::client
