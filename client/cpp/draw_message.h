// Packs small draws into one message of the `Draw` call, and unpacks its answer.
#ifndef VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_
#define VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_

#include <cstddef>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "client/cpp/session.h"
#include "variate/client/client.h"
#include "variate/v1/samples.pb.h"

namespace variate::client {

struct PendingDraw {
  // Calls `done` and destroys it.
  void Finish(absl::StatusOr<Range> result) { std::exchange(done, nullptr)(std::move(result)); }

  Source source;
  Origin origin;
  Destination values;
  DrawCallback done;
};

// Whether a draw may share a message: it is a small one from a distribution, and nothing in it can
// spoil the others.
bool IsMergeable(const Session& session, const Source& source, const Origin& origin,
                 const Destination& values);

// Packs the longest run of mergeable draws at the front of `draws` that fits the server's limits.
void PackDraws(Session& session, std::span<const PendingDraw> draws, v1::DrawRequest& request);

// The error of the whole message, if it has one.
absl::Status CheckAnswer(const v1::DrawRequest& request, const v1::DrawResponse& response);

// Copies out the values and finishes each draw. `response` must have passed `CheckAnswer`.
void UnpackDraws(const v1::DrawResponse& response, std::span<PendingDraw> draws);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_DRAW_MESSAGE_H_
