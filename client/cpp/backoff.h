// Decides whether and when a failed attempt is made again.
#ifndef VARIATE_CLIENT_CPP_BACKOFF_H_
#define VARIATE_CLIENT_CPP_BACKOFF_H_

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "variate/client/options.h"

namespace variate::client {

// The first retry is at once, since an idle connection may merely have closed. The pauses then
// double up to half a second, with jitter so that many jobs do not return together.
class Backoff {
 public:
  // `options` must outlive this.
  Backoff(absl::Duration retry_for, const CallOptions& options)
      : retry_for_(retry_for), options_(options) {}

  // Unless `retry_for` has passed, pauses and returns true. If the caller's deadline or stop token
  // ends the pause, `status` becomes that reason.
  bool Pause(absl::Status& status);

  // The same if `status` is worth another attempt of any call.
  bool Retry(absl::Status& status) { return absl::IsUnavailable(status) && Pause(status); }

  // Starts afresh, after progress.
  void Reset() { first_failure_.reset(); }

 private:
  const absl::Duration retry_for_;
  const CallOptions& options_;
  std::optional<std::chrono::steady_clock::time_point> first_failure_;
  absl::Duration pause_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_BACKOFF_H_
