// Bearer tokens, of which the server keeps only the hashes. docs/security.md gives the file's form.
#ifndef VARIATE_SERVER_AUTH_TOKENS_H_
#define VARIATE_SERVER_AUTH_TOKENS_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/auth/sha256.h"

namespace variate::server {

// The tenant of a server without authentication, and of the first token.
inline constexpr std::string_view kDefaultTenant = "default";

bool IsTenantName(std::string_view name);

struct NewToken {
  std::string secret;
  std::string line;  // For the tokens file, with its line break.
};

absl::StatusOr<NewToken> MakeToken(std::string_view tenant);

class TokenFile {
 public:
  static absl::StatusOr<std::unique_ptr<TokenFile>> Open(const std::string& path);

  // Compares with every hash, in constant time. Thread-safe.
  std::optional<std::string> TenantOf(std::string_view token) const;

  // Takes up a change that has stood since the previous call, and so never a file that an editor is
  // still writing. Returns whether there was one. A faulty file is reported once, and the tokens
  // stay as they were. One thread calls this.
  absl::StatusOr<bool> Reload();

 private:
  using Entries = std::vector<std::pair<Digest, std::string>>;

  explicit TokenFile(std::string path) : path_(std::move(path)) {}

  absl::Status Adopt(const absl::StatusOr<std::string>& text);

  const std::string path_;
  absl::StatusOr<std::string> last_read_;
  absl::StatusOr<std::string> last_tried_;

  mutable std::mutex mutex_;
  Entries entries_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_AUTH_TOKENS_H_
