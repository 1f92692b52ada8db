#include "server/streams/stream_rules.h"

#include <map>
#include <string>
#include <tuple>
#include <unordered_set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"
#include "server/streams/addresses.h"

namespace variate::server {
namespace {

// Two addresses with the same sequence give the same numbers.
using Sequence = std::tuple<Engine, uint64_t, uint32_t>;

Sequence SequenceOf(const Address& address) {
  return {address.engine, address.seed, address.subsequence};
}

std::string Describe(const Address& address) {
  return absl::StrCat("seed ", address.seed, " and subsequence ", address.subsequence);
}

absl::Status DuplicateSeed(std::string_view id, std::string_view twin, const Address& address) {
  return WithReason(
      absl::AlreadyExistsError(absl::StrCat(
          "stream ", Quoted(id), " would repeat the numbers of stream ", Quoted(twin), ", with ",
          Describe(address), ": use another seed or a child, or set allow_duplicate_seed")),
      "DUPLICATE_SEED");
}

absl::Status StreamExists(std::string_view id, const Address& address) {
  return WithReason(absl::AlreadyExistsError(absl::StrCat(
                        "stream ", Quoted(id), " exists already, with ", Describe(address))),
                    "STREAM_EXISTS");
}

absl::Status CheckNoRewind(std::string_view id, const Address& from, const Address& to) {
  if (SequenceOf(from) == SequenceOf(to) && from.offset <= to.offset) return absl::OkStatus();
  return WithReason(
      absl::FailedPreconditionError(absl::StrCat(
          "stream ", Quoted(id), " would go from offset ", from.offset, " of ", Describe(from),
          " to offset ", to.offset, " of ", Describe(to), ": skip ahead, or set allow_rewind")),
      "IMPORT_REWINDS");
}

Outcome MustExist(std::string_view id, const std::optional<Stream>& stream) {
  if (stream) return *stream;
  return WithReason(absl::NotFoundError(absl::StrCat("stream ", Quoted(id), " does not exist")),
                    "STREAM_NOT_FOUND");
}

Outcome MustBeDrawable(std::string_view id, const std::optional<Stream>& stream) {
  if (!stream || stream->values_version == kValuesVersion) return MustExist(id, stream);
  return WithReason(absl::FailedPreconditionError(absl::StrCat(
                        "stream ", Quoted(id), " was made under values_version ",
                        stream->values_version, " and this server has ", kValuesVersion,
                        ", whose values differ: call AcceptValuesVersion to go on")),
                    "VALUES_VERSION_MISMATCH");
}

absl::Status CheckDraw(const Address& first, uint64_t count, EngineCheck* engines) {
  ABSL_RETURN_IF_ERROR(CheckRange(first, count));
  return engines == nullptr ? absl::OkStatus() : engines->Allows(first.engine);
}

}  // namespace

Outcome StreamRules::Apply(const Operation& operation) {
  return std::visit([this](const auto& kind) { return Run(kind); }, operation);
}

void StreamRules::Flush() {
  for (const auto& [id, row] : rows_) {
    if (row.moved && row.stream) tables_.MoveStream(id, *row.stream);
  }
  rows_.clear();
}

Outcome StreamRules::Run(const op::Get& get) { return Existing(get.id); }

Outcome StreamRules::Run(const op::Create& create) {
  std::optional<Engine> engine = create.engine;
  std::optional<uint64_t> seed = create.seed;
  std::optional<uint32_t> subsequence = create.subsequence;
  if (create.child_of) {
    ABSL_ASSIGN_OR_RETURN(const Stream parent, Drawable(create.child_of->parent_id));
    const Address child = Child(parent.next, create.child_of->index);
    engine = engine.value_or(child.engine);
    if (*engine == Engine::kSobol || child.engine == Engine::kSobol) {
      return NotAllowed(
          "child_of", Quoted(create.child_of->parent_id),
          "be absent for the engine sobol, which has no children: use scrambled_sobol");
    }
    seed = child.seed;
    subsequence = child.subsequence;
  }
  if (const std::optional<Stream> existing = Load(create.id).stream) {
    const Address& next = existing->next;
    const Sequence wanted = {engine.value_or(next.engine), seed.value_or(next.seed),
                             subsequence.value_or(next.subsequence)};
    if (create.allow_existing && wanted == SequenceOf(next)) return *existing;
    return StreamExists(create.id, next);
  }
  ABSL_ASSIGN_OR_RETURN(const Address start,
                        StartOf(engine.value_or(Engine::kPhilox), seed, subsequence.value_or(0)));
  if (!create.allow_duplicate_seed) {
    ABSL_RETURN_IF_ERROR(CheckNoTwin(create.id, start));
  }
  ABSL_RETURN_IF_ERROR(CheckRoomFor(1));
  return Put(create.id, {.next = start});
}

Outcome StreamRules::Run(const op::Seek& seek) {
  Row& row = Load(seek.id);
  if (row.stream) row.MoveTo(seek.offset);
  return MustExist(seek.id, row.stream);
}

Outcome StreamRules::Run(const op::Reseed& reseed) {
  ABSL_ASSIGN_OR_RETURN(Stream stream, Existing(reseed.id));
  ABSL_ASSIGN_OR_RETURN(stream.next, StartOf(stream.next.engine, reseed.seed,
                                             reseed.subsequence.value_or(stream.next.subsequence)));
  if (!reseed.allow_duplicate_seed) {
    ABSL_RETURN_IF_ERROR(CheckNoTwin(reseed.id, stream.next));
  }
  return Put(reseed.id, stream);
}

Outcome StreamRules::Run(const op::Reserve& reserve) {
  Row& row = Load(reserve.id);
  ABSL_ASSIGN_OR_RETURN(const Stream stream, MustBeDrawable(reserve.id, row.stream));
  const uint64_t offset = stream.next.offset;
  if (reserve.expected_offset && *reserve.expected_offset != offset) {
    return WithReason(
        absl::AbortedError(absl::StrCat("stream ", Quoted(reserve.id), " is at offset ", offset,
                                        ", not at expected_offset = ", *reserve.expected_offset)),
        "OFFSET_MISMATCH");
  }
  ABSL_RETURN_IF_ERROR(CheckDraw(stream.next, reserve.count, reserve.engines));
  row.MoveTo(offset + reserve.count);
  return stream;
}

Outcome StreamRules::Run(const op::Replay& replay) {
  ABSL_ASSIGN_OR_RETURN(Stream stream, Drawable(replay.id));
  stream.next.offset = replay.offset;
  ABSL_RETURN_IF_ERROR(CheckDraw(stream.next, replay.count, replay.engines));
  return stream;
}

Outcome StreamRules::Run(const op::Delete& erase) {
  ABSL_ASSIGN_OR_RETURN(const Stream stream, Existing(erase.id));
  Load(erase.id) = {};
  tables_.EraseStream(erase.id);
  --usage_.streams;
  return stream;
}

Outcome StreamRules::Run(const op::AcceptVersion& accept) {
  ABSL_ASSIGN_OR_RETURN(const Stream stream, Existing(accept.id));
  return Put(accept.id, {.next = stream.next, .values_version = kValuesVersion});
}

Outcome StreamRules::Run(const op::Import& import) {
  ABSL_RETURN_IF_ERROR(CheckImport(import));
  if (!import.validate_only) {
    for (const auto& [id, stream] : import.streams) Put(id, stream);
  }
  return Stream{};
}

StreamRules::Row& StreamRules::Load(std::string_view id) {
  const auto [row, added] = rows_.try_emplace(id);
  if (added) row->second.stream = tables_.FindStream(id);
  return row->second;
}

Outcome StreamRules::Existing(std::string_view id) { return MustExist(id, Load(id).stream); }

Outcome StreamRules::Drawable(std::string_view id) { return MustBeDrawable(id, Load(id).stream); }

// Written at once, so that `FindTwin` sees it.
Stream StreamRules::Put(std::string_view id, const Stream& stream) {
  Row& row = Load(id);
  if (!row.stream) ++usage_.streams;
  row = {.stream = stream};
  tables_.PutStream(id, stream);
  return stream;
}

absl::Status StreamRules::CheckNoTwin(std::string_view id, const Address& address) {
  const std::optional<std::string> twin = tables_.FindTwin(id, address);
  return twin ? DuplicateSeed(id, *twin, address) : absl::OkStatus();
}

absl::Status StreamRules::CheckRoomFor(uint64_t new_streams) const {
  if (new_streams == 0 || usage_.streams + new_streams <= stream_limit_) return absl::OkStatus();
  return WithReason(absl::ResourceExhaustedError(
                        absl::StrCat("the tenant has ", usage_.streams, " streams and may have ",
                                     stream_limit_, ": delete some, or raise --max-streams")),
                    "TOO_MANY_STREAMS");
}

absl::Status StreamRules::CheckImport(const op::Import& import) {
  std::unordered_set<std::string_view> ids;
  std::map<Sequence, std::string_view> claimed;
  uint64_t new_streams = 0;
  for (const auto& [id, stream] : import.streams) {
    if (!ids.insert(id).second) return NotAllowed("id", Quoted(id), "appear once in an import");
    const std::optional<Stream> existing = Load(id).stream;
    if (!existing) ++new_streams;
    if (existing && !import.allow_rewind) {
      ABSL_RETURN_IF_ERROR(CheckNoRewind(id, existing->next, stream.next));
    }
    const bool keeps_sequence = existing && SequenceOf(existing->next) == SequenceOf(stream.next);
    if (keeps_sequence || import.allow_duplicate_seed) continue;
    ABSL_RETURN_IF_ERROR(CheckNoTwin(id, stream.next));
    const auto [claim, first] = claimed.emplace(SequenceOf(stream.next), id);
    if (!first) return DuplicateSeed(id, claim->second, stream.next);
  }
  return CheckRoomFor(new_streams);
}

}  // namespace variate::server
