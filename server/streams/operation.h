// What can be asked of a stream. proto/variate/v1/streams.proto says what each field means.
#ifndef VARIATE_SERVER_STREAMS_OPERATION_H_
#define VARIATE_SERVER_STREAMS_OPERATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "variate/address.h"

namespace variate::server {

struct Stream {
  Address next;
  uint32_t values_version = kValuesVersion;

  friend bool operator==(const Stream&, const Stream&) = default;
};

struct NamedStream {
  std::string id;
  Stream stream;

  friend bool operator==(const NamedStream&, const NamedStream&) = default;
};

struct ChildOf {
  std::string parent_id;
  uint64_t index = 0;
};

// Only the store knows a stream's engine, so it asks whether the draw can use it before it moves
// the stream. It must be brief, and outlive the message. Where there is none, any engine will do.
class EngineCheck {
 public:
  // A refusal with this reason leaves no receipt, so that the request can be planned anew. It suits
  // a message of one operation.
  static constexpr char kNotPlanned[] = "ENGINE_NOT_PLANNED";

  virtual absl::Status Allows(Engine engine) = 0;

 protected:
  ~EngineCheck() = default;
};

// Unless it says otherwise, an operation gives the stream as it then stands.
namespace op {

struct Get {
  std::string id;
};

struct Create {
  std::string id;
  std::optional<Engine> engine = {};
  std::optional<uint64_t> seed = {};
  std::optional<uint32_t> subsequence = {};
  std::optional<ChildOf> child_of = {};
  bool allow_existing = false;
  bool allow_duplicate_seed = false;
};

struct Seek {
  std::string id;
  uint64_t offset = 0;
};

struct Reseed {
  std::string id;
  std::optional<uint64_t> seed = {};
  std::optional<uint32_t> subsequence = {};
  bool allow_duplicate_seed = false;
};

// Gives the stream at the start of the range.
struct Reserve {
  std::string id;
  uint64_t count = 0;
  std::optional<uint64_t> expected_offset = {};
  EngineCheck* engines = nullptr;
};

// Gives the stream as if it stood at `offset`, and moves nothing.
struct Replay {
  std::string id;
  uint64_t count = 0;
  uint64_t offset = 0;
  EngineCheck* engines = nullptr;
};

// Gives the stream as it last stood.
struct Delete {
  std::string id;
};

struct AcceptVersion {
  std::string id;
};

// Applied whole or not at all. Only the status of its outcome has a meaning.
struct Import {
  std::vector<NamedStream> streams;
  bool allow_rewind = false;
  bool allow_duplicate_seed = false;
  bool validate_only = false;
};

}  // namespace op

using Operation = std::variant<op::Get, op::Create, op::Seek, op::Reseed, op::Reserve, op::Replay,
                               op::Delete, op::AcceptVersion, op::Import>;

// Has an effect on `Reserve` and `Replay` only.
inline void SetEngineCheck(Operation& operation, EngineCheck& check) {
  if (auto* reserve = std::get_if<op::Reserve>(&operation)) reserve->engines = &check;
  if (auto* replay = std::get_if<op::Replay>(&operation)) replay->engines = &check;
}

// A refused operation has changed nothing.
using Outcome = absl::StatusOr<Stream>;

struct RequestId {
  std::string client_id;
  uint64_t sequence = 0;
  // A hash of the request, to tell a repeat from another use of the id.
  uint64_t fingerprint = 0;
};

// The operations of one request. They are applied in order, and each fails alone.
struct Message {
  std::string tenant;
  std::vector<Operation> operations;
  std::optional<RequestId> request_id = {};
};

// One outcome for each operation, unless the message failed as a whole.
using Answer = absl::StatusOr<std::vector<Outcome>>;

// For a message of one operation.
inline Outcome OnlyOutcome(const Answer& answer) {
  return answer.ok() ? answer->front() : answer.status();
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_OPERATION_H_
