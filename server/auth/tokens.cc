#include "server/auth/tokens.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr size_t kMaxTenantBytes = 64;
constexpr std::string_view kTenantRule = "be 1 to 64 ASCII letters, digits and characters of ._@-";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string Hex(const Digest& bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  std::ifstream file(path);
  std::string text;
  for (std::string line; std::getline(file, line);) absl::StrAppend(&text, line, "\n");
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read the tokens file " + path);
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

// No message quotes a line: a mistaken one may hold a token itself.
absl::StatusOr<std::map<Digest, std::string>> Parse(std::string_view path, std::string_view text) {
  std::map<Digest, std::string> tenants;
  int number = 0;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(text, kByteOrderMark), '\n')) {
    ++number;
    const auto refuse = [&](std::string_view part, std::string_view rule) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, ":", number, ": ", part, " must ", rule));
    };
    std::vector<std::string_view> words = absl::StrSplit(
        line.substr(0, line.find('#')), absl::ByAsciiWhitespace(), absl::SkipEmpty());
    if (words.empty()) continue;
    // So sha256sum ends its line.
    if (words.size() == 3 && words.back() == "-") words.pop_back();
    if (words.size() != 2) return refuse("a line", "hold a tenant, a space and a token's SHA-256");
    if (!IsTenantName(words[0])) return refuse("the tenant", kTenantRule);
    std::string bytes;
    Digest digest{};
    if (!absl::HexStringToBytes(words[1], &bytes) || bytes.size() != digest.size()) {
      return refuse("the SHA-256", "be 64 hexadecimal digits");
    }
    std::ranges::copy(bytes, digest.begin());
    if (tenants.emplace(digest, words[0]).first->second != words[0]) {
      return refuse("a token", "belong to one tenant");
    }
  }
  return tenants;
}

}  // namespace

bool IsTenantName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxTenantBytes && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._@-").find(c) != std::string_view::npos;
  });
}

absl::StatusOr<NewToken> MakeToken(std::string_view tenant) {
  if (!IsTenantName(tenant)) return NotAllowed("tenant", Quoted(tenant), kTenantRule);
  Digest random{};
  if (RAND_priv_bytes(random.data(), static_cast<int>(random.size())) != 1) {
    return absl::InternalError("OpenSSL gave no random bytes");
  }
  const std::string secret = "variate_" + Hex(random);
  return NewToken{secret, absl::StrCat(tenant, " ", Hex(Sha256(secret)), "\n")};
}

absl::StatusOr<std::unique_ptr<TokenFile>> TokenFile::Open(const std::string& path) {
  std::unique_ptr<TokenFile> file(new TokenFile(path));
  ABSL_RETURN_IF_ERROR(file->Adopt(ReadFile(path)));
  return file;
}

std::optional<std::string> TokenFile::TenantOf(std::string_view token) const {
  const Digest digest = Sha256(token);
  const std::scoped_lock lock(mutex_);
  std::optional<std::string> found;
  for (const auto& [hash, tenant] : entries_) {
    if (CRYPTO_memcmp(hash.data(), digest.data(), digest.size()) == 0) found = tenant;
  }
  return found;
}

absl::StatusOr<bool> TokenFile::Reload() {
  const absl::StatusOr<std::string> text = ReadFile(path_);
  if (text != std::exchange(last_read_, text) || text == last_tried_) return false;
  ABSL_RETURN_IF_ERROR(Adopt(text));
  return true;
}

absl::Status TokenFile::Adopt(const absl::StatusOr<std::string>& text) {
  last_tried_ = text;
  ABSL_RETURN_IF_ERROR(text.status());
  ABSL_ASSIGN_OR_RETURN(const auto tenants, Parse(path_, *text));
  const std::scoped_lock lock(mutex_);
  entries_.assign(tenants.begin(), tenants.end());
  return absl::OkStatus();
}

}  // namespace variate::server
