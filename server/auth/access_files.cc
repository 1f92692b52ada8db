#include "server/auth/access_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/auth/certificate.h"
#include "server/auth/tokens.h"

namespace variate::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCertificate = "tls/cert.pem";
constexpr std::string_view kPrivateKey = "tls/key.pem";
constexpr std::string_view kTokens = "tokens";
constexpr std::string_view kClientToken = "client.token";

// A file that cannot be looked at counts as there, so that it never turns a protection off.
bool IsThere(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

// A new file is for its owner alone. `flags` is O_CREAT | O_EXCL, or O_APPEND.
absl::Status Write(const fs::path& path, int flags, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
  const absl::Cleanup closer = [file] { close(file); };
  errno = file < 0 ? errno : ENOSPC;  // A short write sets none.
  if (file < 0 || write(file, text.data(), text.size()) != std::ssize(text) || fsync(file) != 0) {
    return absl::ErrnoToStatus(errno, "cannot write " + path.string());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AccessFiles> FindAccessFiles(const fs::path& state, AccessFiles given) {
  if (given.certificate.empty() && given.private_key.empty() &&
      (IsThere(state / kCertificate) || IsThere(state / kPrivateKey))) {
    given.certificate = state / kCertificate;
    given.private_key = state / kPrivateKey;
  }
  if (given.tokens.empty() && IsThere(state / kTokens)) given.tokens = state / kTokens;
  if (given.certificate.empty() != given.private_key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key must be given together");
  }
  if (!given.client_ca.empty() && !given.encrypts()) {
    return absl::InvalidArgumentError("--tls-client-ca needs --tls-cert and --tls-key");
  }
  if (given.encrypts()) {
    ABSL_RETURN_IF_ERROR(CheckTlsFiles(given.certificate, given.private_key, given.client_ca));
  }
  return given;
}

absl::StatusOr<ClientFiles> InitAccessFiles(const fs::path& state, std::vector<std::string> hosts) {
  for (const std::string_view name : {kCertificate, kPrivateKey, kTokens, kClientToken}) {
    if (IsThere(state / name)) {
      return absl::AlreadyExistsError(absl::StrCat(
          (state / name).string(), " exists already: `variate-server token` adds a token"));
    }
  }
  hosts.insert(hosts.end(), {"localhost", "127.0.0.1", "::1"});
  std::array<char, HOST_NAME_MAX + 1> host_name{};
  if (gethostname(host_name.data(), HOST_NAME_MAX) == 0) hosts.emplace_back(host_name.data());
  ABSL_ASSIGN_OR_RETURN(const Identity identity, MakeIdentity("variate", hosts));
  ABSL_ASSIGN_OR_RETURN(const NewToken token, MakeToken(kDefaultTenant));

  std::error_code error;
  fs::create_directories((state / kCertificate).parent_path(), error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot make " + state.string());
  ABSL_RETURN_IF_ERROR(Write(state / kPrivateKey, O_CREAT | O_EXCL, identity.private_key));
  ABSL_RETURN_IF_ERROR(Write(state / kCertificate, O_CREAT | O_EXCL, identity.certificate));
  ABSL_RETURN_IF_ERROR(Write(state / kClientToken, O_CREAT | O_EXCL, token.secret + "\n"));
  ABSL_RETURN_IF_ERROR(Write(state / kTokens, O_CREAT | O_EXCL, token.line));
  return ClientFiles{state / kCertificate, state / kClientToken};
}

absl::StatusOr<std::string> AddToken(const fs::path& state, std::string_view tenant) {
  ABSL_ASSIGN_OR_RETURN(const NewToken token, MakeToken(tenant));
  ABSL_RETURN_IF_ERROR(TokenFile::Open(state / kTokens).status());
  // An editor may have left the last line without its break.
  ABSL_RETURN_IF_ERROR(Write(state / kTokens, O_APPEND, "\n" + token.line));
  return token.secret;
}

}  // namespace variate::server
