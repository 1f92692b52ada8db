#include "server/rpc/stream_requests.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/streams/addresses.h"

namespace variate::server {
namespace {

constexpr int kMaxImportedStreams = 10'000;

template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional(value) : std::nullopt;
}

absl::StatusOr<NamedStream> ReadImported(const v1::Stream& stream, uint64_t skip_ahead,
                                         const Limits& limits) {
  ABSL_RETURN_IF_ERROR(CheckName("streams.id", stream.id(), limits));
  const v1::Address& next = stream.next();
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> engine, ReadEngine(next.engine()));
  if (!next.has_seed()) return Missing("the seed of stream " + Quoted(stream.id()));
  ABSL_RETURN_IF_ERROR(
      StartOf(engine.value_or(Engine::kPhilox), next.seed(), next.subsequence()).status());
  if (next.values_version() == 0) {
    return Missing("the values_version of stream " + Quoted(stream.id()));
  }
  if (!RangeFits(next.offset(), skip_ahead)) {
    return NotAllowed(
        "skip_ahead", absl::StrCat(skip_ahead),
        absl::StrCat("keep the offset of stream ", Quoted(stream.id()), " below 2^64"));
  }
  return NamedStream{.id = stream.id(),
                     .stream = {.next = {.engine = engine.value_or(Engine::kPhilox),
                                         .seed = next.seed(),
                                         .subsequence = next.subsequence(),
                                         .offset = next.offset() + skip_ahead},
                                .values_version = next.values_version()}};
}

}  // namespace

absl::StatusOr<Operation> OperationOf(const v1::CreateStreamRequest& request,
                                      const Limits& limits) {
  op::Create create = {.id = request.id(),
                       .seed = If(request.has_seed(), request.seed()),
                       .subsequence = If(request.has_subsequence(), request.subsequence()),
                       .allow_existing = request.allow_existing(),
                       .allow_duplicate_seed = request.allow_duplicate_seed()};
  ABSL_ASSIGN_OR_RETURN(create.engine, ReadEngine(request.engine()));
  if (request.has_child_of()) {
    const v1::ChildOf& child_of = request.child_of();
    ABSL_RETURN_IF_ERROR(CheckName("child_of.parent_id", child_of.parent_id(), limits));
    if (request.has_subsequence()) {
      return NotAllowed("subsequence", absl::StrCat(request.subsequence()),
                        "be absent with child_of, which derives it");
    }
    create.child_of = {child_of.parent_id(), child_of.index()};
  }
  return create;
}

absl::StatusOr<Operation> OperationOf(const v1::GetStreamRequest& request,
                                      const Limits& /*limits*/) {
  return op::Get{request.id()};
}

absl::StatusOr<Operation> OperationOf(const v1::SeekStreamRequest& request,
                                      const Limits& /*limits*/) {
  if (!request.has_offset()) return Missing("offset");
  return op::Seek{request.id(), request.offset()};
}

absl::StatusOr<Operation> OperationOf(const v1::ReseedStreamRequest& request,
                                      const Limits& /*limits*/) {
  return op::Reseed{.id = request.id(),
                    .seed = If(request.has_seed(), request.seed()),
                    .subsequence = If(request.has_subsequence(), request.subsequence()),
                    .allow_duplicate_seed = request.allow_duplicate_seed()};
}

absl::StatusOr<Operation> OperationOf(const v1::ReserveRangeRequest& request,
                                      const Limits& /*limits*/) {
  return op::Reserve{request.id(), request.count(),
                     If(request.has_expected_offset(), request.expected_offset())};
}

absl::StatusOr<Operation> OperationOf(const v1::DeleteStreamRequest& request,
                                      const Limits& /*limits*/) {
  return op::Delete{request.id()};
}

absl::StatusOr<Operation> OperationOf(const v1::ImportStreamsRequest& request,
                                      const Limits& limits) {
  if (request.streams_size() > kMaxImportedStreams) {
    return NotAllowed("the number of streams", absl::StrCat(request.streams_size()),
                      absl::StrCat("be at most ", kMaxImportedStreams, " in one message"));
  }
  op::Import import = {.streams = {},
                       .allow_rewind = request.allow_rewind(),
                       .allow_duplicate_seed = request.allow_duplicate_seed(),
                       .validate_only = request.validate_only()};
  for (const v1::Stream& stream : request.streams()) {
    ABSL_ASSIGN_OR_RETURN(import.streams.emplace_back(),
                          ReadImported(stream, request.skip_ahead(), limits));
  }
  return import;
}

absl::StatusOr<Operation> OperationOf(const v1::AcceptValuesVersionRequest& request,
                                      const Limits& /*limits*/) {
  return op::AcceptVersion{request.id()};
}

}  // namespace variate::server
