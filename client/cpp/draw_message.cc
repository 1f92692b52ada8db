#include "client/cpp/draw_message.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <tuple>
#include <utility>

#include "client/cpp/wire.h"
#include "google/protobuf/io/coded_stream.h"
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

// Protobuf's wire types.
constexpr int kVarint = 0;
constexpr int kDelimited = 2;

size_t ResponseBytes(const Destination& values) {
  return (values.bytes() + kValuesAlignment - 1) / kValuesAlignment * kValuesAlignment;
}

size_t RequestBytes(const Origin& origin) { return kFramingBytes + origin.stream().id().size(); }
size_t RequestBytes(const Source& source) { return kFramingBytes + source.bytes().size(); }

// Appends one element of `DrawRequest.draws`. Serialised messages merge when they are joined.
void AppendDraw(uint32_t source_index, const Origin& origin, uint32_t count, std::string& request) {
  using Coded = google::protobuf::io::CodedOutputStream;
  constexpr uint8_t kDrawTag = v1::DrawRequest::kDrawsFieldNumber << 3 | kDelimited;
  constexpr uint8_t kSourceIndexTag = v1::Draw::kSourceIndexFieldNumber << 3 | kVarint;
  constexpr uint8_t kOriginTag = v1::Draw::kOriginFieldNumber << 3 | kDelimited;
  constexpr uint8_t kCountTag = v1::Draw::kCountFieldNumber << 3 | kVarint;
  const auto size_of = [](uint32_t number) -> uint32_t { return 1 + Coded::VarintSize32(number); };
  const auto origin_bytes = static_cast<uint32_t>(origin.ByteSizeLong());
  const uint32_t draw_bytes =
      size_of(source_index) + size_of(count) + size_of(origin_bytes) + origin_bytes;

  const size_t start = request.size();
  request.resize(start + size_of(draw_bytes) + draw_bytes);
  auto* next = reinterpret_cast<uint8_t*>(request.data() + start);
  const auto write = [&](uint8_t tag, uint32_t number) {
    *next = tag;
    next = Coded::WriteVarint32ToArray(number, next + 1);
  };
  write(kDrawTag, draw_bytes);
  write(kSourceIndexTag, source_index);
  write(kCountTag, count);
  write(kOriginTag, origin_bytes);
  std::ignore = origin.SerializeWithCachedSizesToArray(next);
}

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

bool DrawMessage::Add(const Source& source, const Origin& origin, Destination values,
                      DrawCallback& done) {
  const v1::Limits& limits = session_.limits();
  auto index = source_indices_.find(std::pair(source.bytes(), values.dtype));
  const bool is_new = index == source_indices_.end();
  const size_t request_bytes = 2 * kFramingBytes + request_.size() + RequestBytes(origin) +
                               (is_new ? RequestBytes(source) : 0);
  const size_t response_bytes = response_bytes_ + ResponseBytes(values);
  if (!draws_.empty() &&
      (draws_.size() >= limits.draws_per_message() || request_bytes > limits.message_bytes() ||
       response_bytes > std::min(limits.draw_bytes_per_message(), kResponseValueBytes))) {
    return false;
  }
  if (is_new) {
    index = source_indices_.try_emplace({source.bytes(), values.dtype}, sources_.size()).first;
    sources_.push_back(source);
    v1::DrawRequest part;
    *part.add_sources() = ToMessage(source, values.dtype);
    request_ += part.SerializeAsString();
  }
  AppendDraw(index->second, origin, static_cast<uint32_t>(values.count), request_);
  draws_.push_back({values, std::move(done)});
  response_bytes_ = response_bytes;
  reserves_ = reserves_ || Reserves(origin);
  return true;
}

std::string_view DrawMessage::Seal() {
  if (reserves_) {
    v1::DrawRequest part;
    *part.mutable_request_id() = session_.NextRequestId();
    request_ += part.SerializeAsString();
  }
  return request_;
}

absl::Status DrawMessage::CheckAnswer(const v1::DrawResponse& response) const {
  if (response.has_failure()) return ToStatus(response.failure());
  if (std::cmp_not_equal(response.results_size(), draws_.size())) {
    return absl::DataLossError("the server's answer does not match the draws that were sent");
  }
  return absl::OkStatus();
}

void DrawMessage::Deliver(const v1::DrawResponse& response) {
  CordReader reader(response.values());
  auto result = response.results().begin();
  for (Draw& draw : draws_) {
    std::exchange(draw.done, nullptr)(Unpack(*result++, reader, draw.values));
  }
}

void DrawMessage::Fail(const absl::Status& status) {
  for (Draw& draw : draws_) std::exchange(draw.done, nullptr)(status);
}

}  // namespace variate::client
