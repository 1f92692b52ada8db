// Where the server listens, and who can reach it there.
#ifndef VARIATE_SERVER_AUTH_LISTEN_ADDRESS_H_
#define VARIATE_SERVER_AUTH_LISTEN_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace variate::server {

struct ListenAddress {
  // Takes HOST:PORT, with an IPv6 address in brackets, or unix:PATH. `option` names the source.
  static absl::StatusOr<ListenAddress> Parse(std::string_view option, std::string_view text);

  bool is_unix() const { return !socket_path.empty(); }
  // Whether only this machine can connect.
  bool IsLocal() const;
  // Whether a server answers on the socket. gRPC would take its path away without a word.
  bool IsSocketInUse() const;
  std::string ToString() const;

  std::string host = {};
  int port = 0;
  std::string socket_path = {};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_LISTEN_ADDRESS_H_
