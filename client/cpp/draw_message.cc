#include "client/cpp/draw_message.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "client/cpp/wire.h"
#include "utf8_validity.h"

namespace variate::client {
namespace {

// Beyond this, a call of its own costs little beside the values.
constexpr size_t kSmallDrawBytes = size_t{256} << 10;
// More than a draw or a source takes in a request, beside its stream's id and its parameters.
constexpr size_t kFramingBytes = 64;
// What a client with default options receives, less room for the results.
constexpr size_t kResponseValueBytes = size_t{3} << 20;
constexpr size_t kValuesAlignment = 16;

size_t ResponseBytes(const Destination& values) {
  return (values.bytes() + kValuesAlignment - 1) / kValuesAlignment * kValuesAlignment;
}

size_t RequestBytes(const Origin& origin) { return kFramingBytes + origin.stream().id().size(); }
size_t RequestBytes(const Source& source) { return kFramingBytes + source.bytes().size(); }

absl::Status ToStatus(const v1::Failure& failure) {
  return {failure.code() == 0 ? absl::StatusCode::kUnknown
                              : static_cast<absl::StatusCode>(failure.code()),
          failure.message()};
}

// Copies parts of a cord. Parts in rising order take one pass over it.
class CordReader {
 public:
  explicit CordReader(const absl::Cord& cord) : cord_(cord), next_(cord.char_begin()) {}

  // Returns false if the part is not within the cord.
  bool Copy(size_t start, size_t size, std::byte* target) {
    if (start > cord_.size() || size > cord_.size() - start) return false;
    if (start < position_) {
      next_ = cord_.char_begin();
      position_ = 0;
    }
    absl::Cord::Advance(&next_, start - position_);
    position_ = start + size;
    while (size > 0) {
      const std::string_view part = absl::Cord::ChunkRemaining(next_).substr(0, size);
      std::memcpy(target, part.data(), part.size());
      absl::Cord::Advance(&next_, part.size());
      target += part.size();
      size -= part.size();
    }
    return true;
  }

 private:
  const absl::Cord& cord_;
  absl::Cord::CharIterator next_;
  size_t position_ = 0;
};

absl::StatusOr<Range> Unpack(const v1::DrawResult& result, CordReader& reader,
                             const Destination& values) {
  if (result.has_failure()) return ToStatus(result.failure());
  if (static_cast<Dtype>(result.dtype()) != values.dtype ||
      !reader.Copy(result.values_start(), values.bytes(), values.data)) {
    return absl::DataLossError("the server's answer does not hold this draw's values");
  }
  return Range{FromMessage(result.address()), values.count, values.dtype};
}

}  // namespace

bool IsMergeable(const Session& session, const Source& source, const Origin& origin,
                 const Destination& values) {
  const v1::Limits& limits = session.limits();
  return session.options().merge_small_draws && source.status().ok() && IsPlain(source.message()) &&
         values.record_bytes == 0 && values.count <= kSmallDrawBytes / SizeOf(values.dtype) &&
         ResponseBytes(values) <= limits.draw_bytes_per_message() &&
         origin.stream().id().size() <= limits.stream_id_bytes() &&
         2 * kFramingBytes + RequestBytes(source) + RequestBytes(origin) <=
             limits.message_bytes() &&
         utf8_range::IsStructurallyValid(origin.stream().id());
}

void PackDraws(Session& session, std::span<const PendingDraw> draws, v1::DrawRequest& request) {
  const v1::Limits& limits = session.limits();
  const size_t response_room = std::min(limits.draw_bytes_per_message(), kResponseValueBytes);
  std::map<std::pair<std::string_view, Dtype>, uint32_t> source_indices;
  size_t request_bytes = 2 * kFramingBytes;
  size_t response_bytes = 0;
  bool reserves = false;
  for (const PendingDraw& draw :
       draws.first(std::min<size_t>(draws.size(), limits.draws_per_message()))) {
    if (!IsMergeable(session, draw.source, draw.origin, draw.values)) break;
    const auto [known, is_new] = source_indices.try_emplace(
        {draw.source.bytes(), draw.values.dtype}, request.sources_size());
    request_bytes += RequestBytes(draw.origin) + (is_new ? RequestBytes(draw.source) : 0);
    response_bytes += ResponseBytes(draw.values);
    if (request_bytes > limits.message_bytes() || response_bytes > response_room) break;

    if (is_new) *request.add_sources() = ToMessage(draw.source, draw.values.dtype);
    v1::Draw& packed = *request.add_draws();
    packed.set_source_index(known->second);
    *packed.mutable_origin() = draw.origin;
    packed.set_count(static_cast<uint32_t>(draw.values.count));
    reserves = reserves || Reserves(draw.origin);
  }
  if (reserves) *request.mutable_request_id() = session.NextRequestId();
}

absl::Status CheckAnswer(const v1::DrawRequest& request, const v1::DrawResponse& response) {
  if (response.has_failure()) return ToStatus(response.failure());
  if (response.results_size() != request.draws_size()) {
    return absl::DataLossError("the server's answer does not match the draws that were sent");
  }
  return absl::OkStatus();
}

void UnpackDraws(const v1::DrawResponse& response, std::span<PendingDraw> draws) {
  CordReader reader(response.values());
  for (int i = 0; i < response.results_size(); ++i) {
    draws[i].Finish(Unpack(response.results(i), reader, draws[i].values));
  }
}

}  // namespace variate::client
