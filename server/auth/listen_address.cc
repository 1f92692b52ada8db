#include "server/auth/listen_address.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr int kMaxPort = 65535;

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::Parse(std::string_view option, std::string_view text) {
  if (std::string_view path = text; absl::ConsumePrefix(&path, kUnixScheme)) {
    if (path.starts_with("///")) path.remove_prefix(2);
    if (path.empty() || path.size() >= sizeof(sockaddr_un::sun_path)) {
      return NotAllowed(option, Quoted(text), "have a path of 1 to 107 bytes");
    }
    // gRPC reads the path as part of a URI.
    if (path.find_first_of("%?#") != std::string_view::npos) {
      return NotAllowed(option, Quoted(text), "have a path without %, ? or #");
    }
    return ListenAddress{.socket_path = std::string(path)};
  }
  const size_t colon = text.rfind(':');
  ListenAddress address = {.host = std::string(text.substr(0, colon))};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (colon == std::string_view::npos || address.host.empty() ||
      absl::StrContains(address.host, ':') != bracketed ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > kMaxPort) {
    return NotAllowed(option, Quoted(text),
                      "be HOST:PORT, such as 127.0.0.1:50051 or [::1]:50051, or unix:PATH");
  }
  return address;
}

bool ListenAddress::IsLocal() const {
  if (is_unix() || host == "localhost" || host == "[::1]") return true;
  in_addr ipv4{};
  return inet_pton(AF_INET, host.c_str(), &ipv4) == 1 &&
         ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool ListenAddress::IsSocketInUse() const {
  if (!is_unix()) return false;
  sockaddr_un name = {.sun_family = AF_UNIX, .sun_path = {}};
  socket_path.copy(name.sun_path, sizeof(name.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool answers = connect(probe, reinterpret_cast<sockaddr*>(&name), sizeof(name)) == 0;
  close(probe);
  return answers;
}

std::string ListenAddress::ToString() const {
  return is_unix() ? absl::StrCat(kUnixScheme, socket_path) : absl::StrCat(host, ":", port);
}

}  // namespace variate::server
