#include "client/cpp/polling.h"

#include <algorithm>

namespace variate::client {
namespace {

constexpr uint32_t kLongestRest = 1000;

thread_local Polling::Clock::time_point poll_until;

}  // namespace

Polling::Turn::Turn(Polling& polling) : polling_(polling) {
  if (polling.callers_++ > 0 || polling.longest_ <= Clock::duration::zero()) return;
  polls_ = polling.rest_left_ == 0;
  if (polls_) {
    poll_until = end_ = Clock::now() + polling.longest_;
  } else {
    --polling.rest_left_;
  }
}

Polling::Turn::~Turn() {
  if (polls_) {
    uint32_t& rest = polling_.rest_;
    if (Clock::now() < end_) {
      rest /= 2;
    } else {
      polling_.rest_left_ = rest = std::min(4 * rest + 1, kLongestRest);
    }
    poll_until = {};
  }
  --polling_.callers_;
}

bool Polling::IsOn() { return poll_until != Clock::time_point() && Clock::now() < poll_until; }

}  // namespace variate::client
