// The durable home of all tenants' streams.
#ifndef VARIATE_SERVER_STREAMS_STREAM_STORE_H_
#define VARIATE_SERVER_STREAMS_STREAM_STORE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/streams/operation.h"

namespace variate::server {

// What a store allows each tenant.
struct StorePolicy {
  uint64_t streams = 10'000'000;
  // The answer to a request id is kept this long, or until `receipt_bytes` of newer answers follow.
  std::chrono::seconds retry_window = std::chrono::hours(1);
  uint64_t receipt_bytes = uint64_t{256} << 20;
  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;
};

struct ListQuery {
  std::string tenant;
  std::string prefix = {};
  std::string first_id = {};  // Ids before this one are left out.
  size_t limit = 0;
};

// The store, not a cache of it, is the authority. Its methods block, and one thread at a time calls
// them.
class StreamStore {
 public:
  virtual ~StreamStore() = default;

  // Applies the messages in order, in one commit that is on disk when this returns. After an error
  // either all or none of them have been applied, and a repeat with request ids finds out which.
  virtual absl::StatusOr<std::vector<Answer>> Apply(std::span<const Message> messages) = 0;

  // Whether `Apply` may wait on a network, and so for seconds.
  virtual bool is_remote() const { return false; }

  // In the byte order of the ids.
  virtual absl::StatusOr<std::vector<NamedStream>> List(const ListQuery& query) = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_STREAM_STORE_H_
