// What each operation does to a tenant's streams.
#ifndef VARIATE_SERVER_STREAMS_STREAM_RULES_H_
#define VARIATE_SERVER_STREAMS_STREAM_RULES_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/streams/operation.h"
#include "server/streams/tables.h"

namespace variate::server {

// Lives for one transaction, in which it reads each stream once and writes its offset once, however
// many ranges are taken. The operations must outlive it.
class StreamRules {
 public:
  StreamRules(Tables& tables, Usage& usage, uint64_t stream_limit)
      : tables_(tables), usage_(usage), stream_limit_(stream_limit) {}

  Outcome Apply(const Operation& operation);

  // Writes the offsets that have moved.
  void Flush();

 private:
  struct Row {
    void MoveTo(uint64_t offset) {
      stream.value().next.offset = offset;
      moved = true;
    }

    std::optional<Stream> stream;
    bool moved = false;
  };

  Outcome Run(const op::Get& get);
  Outcome Run(const op::Create& create);
  Outcome Run(const op::Seek& seek);
  Outcome Run(const op::Reseed& reseed);
  Outcome Run(const op::Reserve& reserve);
  Outcome Run(const op::Replay& replay);
  Outcome Run(const op::Delete& erase);
  Outcome Run(const op::AcceptVersion& accept);
  Outcome Run(const op::Import& import);

  Row& Load(std::string_view id);
  Outcome Existing(std::string_view id);
  Outcome Drawable(std::string_view id);
  Stream Put(std::string_view id, const Stream& stream);

  absl::Status CheckNoTwin(std::string_view id, const Address& address);
  absl::Status CheckRoomFor(uint64_t new_streams) const;
  absl::Status CheckImport(const op::Import& import);

  Tables& tables_;
  Usage& usage_;
  uint64_t stream_limit_;
  absl::flat_hash_map<std::string_view, Row> rows_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_STREAM_RULES_H_
