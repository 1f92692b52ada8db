// Decides when a caller polls for its reply instead of sleeping.
#ifndef VARIATE_CLIENT_CPP_POLLING_H_
#define VARIATE_CLIENT_CPP_POLLING_H_

#include <atomic>
#include <chrono>
#include <cstdint>

namespace variate::client {

// Waking a thread can take a sixth of a round trip on one host. Polling pays only while a core is
// free and replies are quick, so only a caller that is alone polls, and ever more seldom while its
// draws outlast `longest`. Thread-safe.
class Polling {
 public:
  using Clock = std::chrono::steady_clock;

  // Spans one draw on the calling thread.
  class Turn {
   public:
    explicit Turn(Polling& polling);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    bool polls() const { return polls_; }

   private:
    Polling& polling_;
    bool polls_ = false;
    Clock::time_point end_;
  };

  explicit Polling(Clock::duration longest) : longest_(longest) {}

  // Whether this thread is in a turn that polls, and has time left.
  static bool IsOn();

 private:
  const Clock::duration longest_;
  std::atomic<int> callers_ = 0;
  // In turns. These belong to the caller that found no other.
  uint32_t rest_ = 0;
  uint32_t rest_left_ = 0;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_POLLING_H_
