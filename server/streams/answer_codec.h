// The stored form of a message's outcomes. docs/streams.md gives the bytes.
#ifndef VARIATE_SERVER_STREAMS_ANSWER_CODEC_H_
#define VARIATE_SERVER_STREAMS_ANSWER_CODEC_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/streams/operation.h"

namespace variate::server {

std::string EncodeAnswer(std::span<const Outcome> outcomes);

// Absent if the bytes end too early.
std::optional<std::vector<Outcome>> DecodeAnswer(std::string_view bytes);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_ANSWER_CODEC_H_
