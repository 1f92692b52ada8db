// Follows a job whose responses report how far it has come.
#ifndef VARIATE_CLIENT_CPP_LONG_JOB_H_
#define VARIATE_CLIENT_CPP_LONG_JOB_H_

#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "client/cpp/backoff.h"
#include "client/cpp/session.h"
#include "client/cpp/wire.h"

namespace variate::client {

// Sends `request` until an attempt ends, and returns `range` with its address. `take` gets each
// response, and whether it is the first of its attempt. It may change the request for the next.
template <typename Response>
absl::StatusOr<Range> FollowJob(Session& session, const Message& request, Range range,
                                const CallOptions& options,
                                absl::FunctionRef<void(Response&, bool first)> take) {
  Backoff backoff(session.options().retry_for, options);
  Response response;
  bool located = false;
  bool first = true;
  uint64_t furthest = 0;
  const auto on_response = [&] {
    if (first) {
      if constexpr (requires { response.dtype(); }) {
        if (range.fields.empty()) range.dtype = static_cast<Dtype>(response.dtype());
      }
      const VersionedAddress address = FromMessage(response.address());
      // A new seed is picked again if the attempt that had picked one left nothing behind.
      const bool moved = std::exchange(range.address, address) != address;
      if ((!std::exchange(located, true) || moved) && options.progress) options.progress(range, 0);
    }
    // A retry starts from the beginning, so only new ground is progress.
    if (response.completed() > furthest) {
      furthest = response.completed();
      backoff.Reset();
      if (options.progress) options.progress(range, furthest);
    }
    take(response, std::exchange(first, false));
    return absl::OkStatus();
  };
  absl::Status status;
  do {
    first = true;
    status = session.Attempt(ThreadNumber(), request, response, options, on_response);
  } while (backoff.Retry(status));
  ABSL_RETURN_IF_ERROR(status);
  return range;
}

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_LONG_JOB_H_
