#include "server/streams/answer_codec.h"

#include <cstdint>

#include "server/errors.h"
#include "server/streams/record_codec.h"

namespace variate::server {
namespace {

Outcome ReadOutcome(RecordReader& reader) {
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
    if (outcome.ok()) {
      const Address& next = outcome->next;
      AppendNumbers(bytes, absl::StatusCode::kOk, next.engine, next.seed, next.subsequence,
                    next.offset, outcome->values_version);
    } else {
      AppendNumbers(bytes, outcome.status().raw_code());
      AppendText(bytes, ReasonOf(outcome.status()));
      AppendText(bytes, outcome.status().message());
    }
  }
  return bytes;
}

std::optional<std::vector<Outcome>> DecodeAnswer(std::string_view bytes) {
  std::vector<Outcome> outcomes;
  RecordReader reader(bytes);
  while (!reader.at_end()) outcomes.push_back(ReadOutcome(reader));
  if (reader.overran()) return std::nullopt;
  return outcomes;
}

}  // namespace variate::server
