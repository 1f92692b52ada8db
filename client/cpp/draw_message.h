// Packs small draws into one message of the `Draw` call, and unpacks its answer.
#ifndef VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_
#define VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "client/cpp/session.h"
#include "variate/client/client.h"
#include "variate/v1/samples.pb.h"

namespace variate::client {

// Whether a draw may share a message: it is a small one from a distribution, and nothing in it can
// spoil the others.
bool IsMergeable(const Session& session, const Source& source, const Origin& origin,
                 const Destination& values);

// Each draw is serialised as it is added, while its origin is still in the caller's cache. So the
// thread that sends the message reads and frees nothing for each draw.
class DrawMessage {
 public:
  explicit DrawMessage(Session& session) : session_(session) {}

  // Takes `done`, unless the draw would pass the server's limits. The first one never does. The
  // draw must be mergeable.
  bool Add(const Source& source, const Origin& origin, Destination values, DrawCallback& done);

  // Gives the serialised `v1::DrawRequest`. To be called once, after the last `Add`.
  std::string_view Seal();

  // The error of the whole message, if it has one.
  absl::Status CheckAnswer(const v1::DrawResponse& response) const;

  // Each ends all the draws. `response` must have passed `CheckAnswer`.
  void Deliver(const v1::DrawResponse& response);
  void Fail(const absl::Status& status);

 private:
  struct Draw {
    Destination values;
    DrawCallback done;
  };

  Session& session_;
  // The keys point into `sources_`.
  absl::flat_hash_map<std::pair<std::string_view, Dtype>, uint32_t> source_indices_;
  std::vector<Source> sources_;
  std::vector<Draw> draws_;
  std::string request_;
  size_t response_bytes_ = 0;
  bool reserves_ = false;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_
