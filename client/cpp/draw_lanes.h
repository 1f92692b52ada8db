// Merges concurrent and asynchronous draws onto a few `Draw` calls.
#ifndef VARIATE_CLIENT_CPP_DRAW_LANES_H_
#define VARIATE_CLIENT_CPP_DRAW_LANES_H_

#include <atomic>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/session.h"
#include "variate/client/client.h"

namespace variate::client {

// Each connection has a lane with one message in flight. What queues meanwhile forms the next
// message, so there is no timer, and a lone caller sends its own message with no change of thread.
// A stream always takes the same lane, which keeps its draws in order, also across retries.
// Thread-safe.
class DrawLanes {
 public:
  explicit DrawLanes(Session& session);
  // No draw may be unfinished.
  ~DrawLanes();

  absl::StatusOr<Range> Draw(const Source& source, const Origin& origin, Destination values);
  void DrawAsync(const Source& source, Origin origin, Destination values, DrawCallback done);
  // Waits for the queued draws, and for those that their callbacks start.
  void Drain();

 private:
  class Lane;

  Lane& LaneOf(const Origin& origin);

  Session& session_;
  // The messages and lone draws that were queued and whose callbacks have not all returned.
  std::atomic<size_t> unfinished_ = 0;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_DRAW_LANES_H_
