#include "client/cpp/credentials.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace variate::client {
namespace {

constexpr size_t kMaxFileBytes = size_t{4} << 20;
// Servers refuse more than 8 KiB of headers by default.
constexpr size_t kMaxTokenBytes = 4096;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

absl::StatusOr<std::string> ReadFile(const std::string& path, std::string_view what) {
  std::string text(kMaxFileBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot read the ", what, " ", path));
  }
  if (!file.eof()) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is too large for a ", what));
  }
  return text.substr(0, file.gcount());
}

absl::StatusOr<std::string> ReadPem(const std::string& path, std::string_view what) {
  if (path.empty()) return "";
  ABSL_ASSIGN_OR_RETURN(std::string pem, ReadFile(path, what));
  if (pem.find("-----BEGIN ") == std::string::npos) {
    return absl::InvalidArgumentError(absl::StrCat("the ", what, " ", path, " is not a PEM file"));
  }
  return pem;
}

absl::StatusOr<std::string> LoadToken(const ClientOptions& options) {
  std::string text = options.token;
  std::string place = "the token";
  if (!options.token_file.empty()) {
    ABSL_ASSIGN_OR_RETURN(text, ReadFile(options.token_file, "token file"));
    place = absl::StrCat("the token file ", options.token_file);
  } else if (text.empty()) {
    return "";
  }
  const std::string_view token =
      absl::StripAsciiWhitespace(absl::StripPrefix(text, kByteOrderMark));
  if (token.empty() || token.size() > kMaxTokenBytes ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat(place, " must be one word of 1 to ",
                                                   kMaxTokenBytes, " printable ASCII characters"));
  }
  return std::string(token);
}

}  // namespace

absl::StatusOr<Credentials> LoadCredentials(const ClientOptions& options) {
  if (options.tls_cert_file.empty() != options.tls_key_file.empty()) {
    return absl::InvalidArgumentError("mutual TLS needs both a certificate and its key");
  }
  Credentials credentials;
  credentials.tls = options.tls || !options.tls_ca_file.empty() || !options.tls_cert_file.empty();
  ABSL_ASSIGN_OR_RETURN(credentials.authority, ReadPem(options.tls_ca_file, "TLS authority"));
  ABSL_ASSIGN_OR_RETURN(credentials.certificate, ReadPem(options.tls_cert_file, "TLS certificate"));
  ABSL_ASSIGN_OR_RETURN(credentials.key, ReadPem(options.tls_key_file, "TLS key"));
  ABSL_ASSIGN_OR_RETURN(credentials.token, LoadToken(options));
  if (!credentials.token.empty() && !credentials.tls && !IsOnThisHost(options.server)) {
    return absl::FailedPreconditionError(
        absl::StrCat("the token would travel to ", options.server,
                     " in plaintext: turn TLS on, for example with VARIATE_TLS_CA"));
  }
  return credentials;
}

bool IsOnThisHost(std::string_view server) {
  if (server.starts_with("unix:") || server.starts_with("unix-abstract:")) return true;
  const size_t colon = server.rfind(':');
  if (colon == std::string_view::npos ||
      !std::ranges::all_of(server.substr(colon + 1), absl::ascii_isdigit)) {
    return false;
  }
  const std::string host(server.substr(0, colon));
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

}  // namespace variate::client
