// Makes and checks the files that TLS needs.
#ifndef VARIATE_SERVER_AUTH_CERTIFICATE_H_
#define VARIATE_SERVER_AUTH_CERTIFICATE_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace variate::server {

// Both in PEM.
struct Identity {
  std::string certificate;
  std::string private_key;
};

// Self-signed, so peers trust it by holding a copy. It has a P-256 key and is valid for ten years.
// Each of `hosts` is a DNS name or an IP address.
absl::StatusOr<Identity> MakeIdentity(const std::string& common_name,
                                      std::span<const std::string> hosts);

// gRPC starts with files that it cannot use, and then fails every handshake. `client_ca` may be
// empty.
absl::Status CheckTlsFiles(const std::string& certificate, const std::string& private_key,
                           const std::string& client_ca);

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_CERTIFICATE_H_
