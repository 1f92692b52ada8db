#include "server/rpc/fields.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/auth/sha256.h"
#include "server/errors.h"
#include "server/streams/addresses.h"

namespace variate::server {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxClientIdBytes = 64;
constexpr size_t kDefaultPageSize = 1000;
constexpr size_t kMaxPageSize = 10'000;
// Keeps a page of the longest names under gRPC's default message limit.
constexpr size_t kMaxPageBytes = size_t{3} << 20;
constexpr size_t kBytesBesideName = 48;

absl::Status RefuseFirst(const pb::UnknownFieldSet& unknown, const pb::Message& message) {
  if (unknown.empty()) return absl::OkStatus();
  return WithReason(absl::InvalidArgumentError(absl::StrCat(
                        message.GetTypeName(), " has no field ", unknown.field(0).number(),
                        " of that type on this server: the client may be newer")),
                    "UNKNOWN_FIELD");
}

// Without reflection, which would be most of the cost of a small draw.
template <typename Generated>
absl::Status RefuseOwn(const Generated& message) {
  return RefuseFirst(message.unknown_fields(), message);
}

// C0, DEL and C1. Protobuf has checked that the text is UTF-8.
bool HasControlCharacter(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f || (previous == 0xc2 && byte < 0xa0)) return true;
    previous = byte;
  }
  return false;
}

absl::StatusOr<Origin> ReadAddress(const v1::Address& address, uint64_t count) {
  ABSL_RETURN_IF_ERROR(RefuseOwn(address));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> engine, ReadEngine(address.engine()));
  if (!address.has_seed() && address.offset() != 0 && engine != Engine::kSobol) {
    return NotAllowed("offset", absl::StrCat(address.offset()), "come with a seed");
  }
  if (address.has_values_version() && address.values_version() != kValuesVersion) {
    return WithReason(absl::FailedPreconditionError(absl::StrCat(
                          "values_version = ", address.values_version(),
                          " is not allowed: this server makes the values of ", kValuesVersion)),
                      "VALUES_VERSION_MISMATCH");
  }
  ABSL_ASSIGN_OR_RETURN(Address first,
                        StartOf(engine.value_or(Engine::kPhilox),
                                address.has_seed() ? std::optional(address.seed()) : std::nullopt,
                                address.subsequence()));
  first.offset = address.offset();
  ABSL_RETURN_IF_ERROR(CheckRange(first, count));
  return first;
}

absl::StatusOr<Origin> ReadStreamRange(const v1::StreamRange& range, uint64_t count,
                                       const Limits& limits) {
  ABSL_RETURN_IF_ERROR(RefuseOwn(range));
  ABSL_RETURN_IF_ERROR(CheckName("stream.id", range.id(), limits));
  if (range.has_replay_offset()) return op::Replay{range.id(), count, range.replay_offset()};
  if (range.has_expected_offset()) return op::Reserve{range.id(), count, range.expected_offset()};
  return op::Reserve{range.id(), count};
}

}  // namespace

absl::Status RefuseOwnUnknownFields(const pb::Message& message) {
  return RefuseFirst(message.GetReflection()->GetUnknownFields(message), message);
}

absl::Status RefuseUnknownFields(const pb::Message& message) {
  ABSL_RETURN_IF_ERROR(RefuseOwnUnknownFields(message));
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->cpp_type() != pb::FieldDescriptor::CPPTYPE_MESSAGE) continue;
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1); ++i) {
      ABSL_RETURN_IF_ERROR(
          RefuseUnknownFields(repeated ? reflection.GetRepeatedMessage(message, field, i)
                                       : reflection.GetMessage(message, field)));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckName(std::string_view field, std::string_view id, const Limits& limits) {
  if (!id.empty() && id.size() <= limits.stream_id_bytes && !HasControlCharacter(id)) {
    return absl::OkStatus();
  }
  return NotAllowed(
      field, Quoted(id),
      absl::StrCat("have 1 to ", limits.stream_id_bytes, " bytes and no control characters"));
}

absl::StatusOr<std::optional<Dtype>> ReadDtype(v1::Dtype dtype) {
  if (dtype == v1::DTYPE_UNSPECIFIED) return std::nullopt;
  if (v1::Dtype_IsValid(dtype)) return static_cast<Dtype>(dtype);
  return NotAllowed("dtype", absl::StrCat(dtype), "be a value of variate.v1.Dtype");
}

absl::StatusOr<std::optional<Engine>> ReadEngine(v1::Engine engine) {
  if (engine == v1::ENGINE_UNSPECIFIED) return std::nullopt;
  if (v1::Engine_IsValid(engine)) return static_cast<Engine>(engine);
  return NotAllowed("engine", absl::StrCat(engine), "be a value of variate.v1.Engine");
}

absl::StatusOr<Origin> ReadOrigin(const v1::Origin& origin, uint64_t count, const Limits& limits) {
  ABSL_RETURN_IF_ERROR(RefuseOwn(origin));
  return origin.has_stream() ? ReadStreamRange(origin.stream(), count, limits)
                             : ReadAddress(origin.address(), count);
}

absl::StatusOr<RequestId> ReadRequestId(const v1::RequestId& id, const pb::Message& content) {
  ABSL_RETURN_IF_ERROR(RefuseOwn(id));
  if (id.client_id().empty() || id.client_id().size() > kMaxClientIdBytes) {
    return NotAllowed("request_id.client_id", Quoted(id.client_id()), "have 1 to 64 bytes");
  }
  if (id.sequence() == 0) return NotAllowed("request_id.sequence", "0", "be at least 1");
  std::string bytes = absl::StrCat(content.GetTypeName(), " ");
  {
    pb::io::StringOutputStream end(&bytes);
    pb::io::CodedOutputStream coded(&end);
    // Maps would otherwise come in any order.
    coded.SetSerializationDeterministic(true);
    (void)content.SerializeToCodedStream(&coded);
  }
  RequestId read = {.client_id = id.client_id(), .sequence = id.sequence()};
  std::memcpy(&read.fingerprint, Sha256(bytes).data(), sizeof(read.fingerprint));
  return read;
}

size_t ReadPageSize(uint32_t page_size, const Limits& limits) {
  const size_t asked =
      page_size == 0 ? kDefaultPageSize : std::min<size_t>(page_size, kMaxPageSize);
  return std::min(asked, kMaxPageBytes / ListedBytes(limits));
}

size_t ListedBytes(const Limits& limits) { return limits.stream_id_bytes + kBytesBesideName; }

void WriteField(const Field& field, v1::Field& out) {
  out.set_name(field.name);
  out.set_dtype(static_cast<v1::Dtype>(field.dtype));
  out.mutable_shape()->Assign(field.shape.begin(), field.shape.end());
}

void WriteAddress(const Address& address, v1::Address& out) { WriteStream({address}, out); }

void WriteStream(const Stream& stream, v1::Address& out) {
  out.set_engine(static_cast<v1::Engine>(stream.next.engine));
  out.set_seed(stream.next.seed);
  out.set_subsequence(stream.next.subsequence);
  out.set_offset(stream.next.offset);
  out.set_values_version(stream.values_version);
}

absl::Cord AsCord(Lease buffer, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(buffer->data()), size);
  return absl::MakeCordFromExternal(bytes, [held = std::move(buffer)] {});
}

}  // namespace variate::server
