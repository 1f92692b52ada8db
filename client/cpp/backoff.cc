#include "client/cpp/backoff.h"

#include <algorithm>
#include <stop_token>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"

namespace variate::client {
namespace {

constexpr absl::Duration kShortestPause = absl::Milliseconds(5);
constexpr absl::Duration kLongestPause = absl::Milliseconds(500);

}  // namespace

bool Backoff::Pause(absl::Status& status) {
  const auto now = std::chrono::steady_clock::now();
  if (!first_failure_) {
    first_failure_ = now;
    pause_ = absl::ZeroDuration();
  }
  if (absl::FromChrono(now - *first_failure_) >= retry_for_) return false;

  absl::Notification stopped;
  const std::stop_callback on_stop(options_.stop, [&] { stopped.Notify(); });
  const absl::Duration pause = pause_ * absl::Uniform(absl::InsecureBitGen(), 0.5, 1.0);
  pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
  if (stopped.WaitForNotificationWithDeadline(std::min(absl::Now() + pause, options_.deadline))) {
    status = absl::CancelledError("the call was stopped");
    return false;
  }
  if (absl::Now() >= options_.deadline) {
    status = absl::DeadlineExceededError(absl::StrCat("the deadline passed: ", status.message()));
    return false;
  }
  return true;
}

}  // namespace variate::client
