// Paces a long task's reports of progress.
#ifndef VARIATE_SERVER_SCHEDULER_PROGRESS_METER_H_
#define VARIATE_SERVER_SCHEDULER_PROGRESS_METER_H_

#include <chrono>
#include <cstdint>

namespace variate::server {

// Not thread-safe.
class ProgressMeter {
 public:
  // True ten times a second, when `completed` is taken as the new reading.
  bool Update(uint64_t completed) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(100)) return false;
    last_ = now;
    reading_ = completed;
    return true;
  }

  uint64_t reading() const { return reading_; }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  uint64_t reading_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_PROGRESS_METER_H_
