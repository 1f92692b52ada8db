// Threads for a request's work that blocks, shared fairly between tenants.
#ifndef VARIATE_SERVER_SCHEDULER_WORKER_POOL_H_
#define VARIATE_SERVER_SCHEDULER_WORKER_POOL_H_

#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace variate::server {

// Each lane has its own threads, so brief work never waits for slow work. Within a lane tenants
// take turns, and none gets all the threads. Thread-safe.
class WorkerPool {
 public:
  enum Lane {
    kBrief,  // Milliseconds: checking a program, allocating, copying.
    kSlow,   // Seconds: compiling for the device.
    kLaneCount,
  };

  // At least two threads for each lane.
  explicit WorkerPool(std::array<int, kLaneCount> threads);
  ~WorkerPool() { Stop(); }

  // Waits for the running work. No other work runs afterwards.
  void Stop();

  void Run(Lane lane, const std::string& tenant, absl::AnyInvocable<void()> work);

 private:
  struct Tenant {
    std::deque<absl::AnyInvocable<void()>> queue;
    int running = 0;
    uint64_t last_turn = 0;
  };

  struct Line {
    // Null if nobody may have a turn.
    Tenant* Next();

    int threads = 0;
    std::map<std::string, Tenant> tenants;
    std::condition_variable work;
  };

  void Serve(Line& line);

  std::mutex mutex_;
  std::array<Line, kLaneCount> lines_;
  uint64_t turns_ = 0;
  bool stopping_ = false;

  std::vector<std::jthread> threads_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_WORKER_POOL_H_
