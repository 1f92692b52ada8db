#include "server/streams/answer_codec.h"

#include <cstdint>

#include "server/errors.h"

namespace variate::server {
namespace {

void AppendNumber(uint64_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<char>(number | 0x80));
  bytes.push_back(static_cast<char>(number));
}

void AppendText(std::string_view text, std::string& bytes) {
  AppendNumber(text.size(), bytes);
  bytes.append(text);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  bool overran() const { return overran_; }

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const uint64_t byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    overran_ = true;
    return 0;
  }

  std::string_view Text() {
    const uint64_t size = Number();
    const std::string_view text = rest_.substr(0, size);
    overran_ |= text.size() < size;
    rest_.remove_prefix(text.size());
    return text;
  }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

Outcome ReadOutcome(Reader& reader) {
  if (const auto code = static_cast<absl::StatusCode>(reader.Number());
      code != absl::StatusCode::kOk) {
    const std::string_view reason = reader.Text();
    return WithReason(absl::Status(code, reader.Text()), reason);
  }
  return Stream{.next = {.engine = static_cast<Engine>(reader.Number()),
                         .seed = reader.Number(),
                         .subsequence = static_cast<uint32_t>(reader.Number()),
                         .offset = reader.Number()},
                .values_version = static_cast<uint32_t>(reader.Number())};
}

}  // namespace

std::string EncodeAnswer(std::span<const Outcome> outcomes) {
  std::string bytes;
  for (const Outcome& outcome : outcomes) {
    AppendNumber(outcome.status().raw_code(), bytes);
    if (outcome.ok()) {
      AppendNumber(static_cast<uint32_t>(outcome->next.engine), bytes);
      AppendNumber(outcome->next.seed, bytes);
      AppendNumber(outcome->next.subsequence, bytes);
      AppendNumber(outcome->next.offset, bytes);
      AppendNumber(outcome->values_version, bytes);
    } else {
      AppendText(ReasonOf(outcome.status()), bytes);
      AppendText(outcome.status().message(), bytes);
    }
  }
  return bytes;
}

std::optional<std::vector<Outcome>> DecodeAnswer(std::string_view bytes) {
  std::vector<Outcome> outcomes;
  Reader reader(bytes);
  while (!reader.at_end()) outcomes.push_back(ReadOutcome(reader));
  if (reader.overran()) return std::nullopt;
  return outcomes;
}

}  // namespace variate::server
