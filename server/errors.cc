#include "server/errors.h"

#include <optional>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace variate::server {
namespace {

constexpr std::string_view kReasonPayload = "variate/reason";

// Keeps a response with a failure for every draw under gRPC's default message limit.
constexpr size_t kQuotedBytes = 80;

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

}  // namespace

absl::Status WithReason(absl::Status status, std::string_view reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  const std::optional<absl::Cord> reason = status.GetPayload(kReasonPayload);
  return reason ? std::string(*reason) : absl::StatusCodeToString(status.code());
}

std::string Shortened(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && ContinuesCharacter(text[bytes])) --bytes;
  return absl::StrCat(text.substr(0, bytes), "...");
}

std::string Quoted(std::string_view text) {
  const std::string escaped = absl::Utf8SafeCHexEscape(text.substr(0, kQuotedBytes + 1));
  return absl::StrCat("\"", Shortened(escaped, kQuotedBytes), "\"");
}

absl::Status NotAllowed(std::string_view field, std::string_view value,
                        std::string_view requirement) {
  return absl::InvalidArgumentError(
      absl::StrCat(field, " = ", value, " is not allowed: it must ", requirement));
}

absl::Status Missing(std::string_view field) {
  return absl::InvalidArgumentError(absl::StrCat(field, " is missing: it must be given"));
}

}  // namespace variate::server
