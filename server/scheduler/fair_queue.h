// Decides whose turn it is.
#ifndef VARIATE_SERVER_SCHEDULER_FAIR_QUEUE_H_
#define VARIATE_SERVER_SCHEDULER_FAIR_QUEUE_H_

#include <array>
#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/scheduler/task.h"

namespace variate::server {

// Start-time fair queuing (Goyal, Vin and Cheng, 1996) on two levels. Tenants share the device's
// time evenly. Within a tenant so do three lanes, for tiny, short and long jobs, and within a lane
// tasks take turns. Whoever was idle resumes at the present, with no credit saved up, and is then
// next. Not thread-safe.
class FairQueue {
 private:
  struct Tenant;

 public:
  enum Lane { kTiny, kShort, kLong, kLaneCount };

  // Whom a task's time is charged to.
  struct Account {
    Tenant* tenant = nullptr;
    Lane lane = kTiny;
  };

  struct Entry {
    std::shared_ptr<Task> task;
    Account account;
    // Absent once the task has had a turn.
    std::optional<std::chrono::steady_clock::time_point> submitted;
  };

  Account AccountOf(std::string_view tenant, Lane lane);

  bool empty() const { return waiting_.empty(); }
  void Push(Entry entry);

  // These two require a task in the queue.
  const Entry& Peek() const;
  Entry Pop();

  // Negative to give time back.
  static void Charge(Account account, Nanoseconds time);

 private:
  struct Line {
    std::deque<Entry> entries;
    Nanoseconds used{};
  };

  struct Tenant {
    std::array<Line, kLaneCount> lanes;
    size_t size = 0;
    Nanoseconds used{};
    Nanoseconds present{};  // Among its lanes.
  };

  Account Next() const;

  std::map<std::string, Tenant, std::less<>> tenants_;
  std::vector<Tenant*> waiting_;
  Nanoseconds present_{};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_FAIR_QUEUE_H_
