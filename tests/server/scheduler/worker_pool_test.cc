#include "server/scheduler/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <semaphore>

namespace variate::server {
namespace {

TEST(WorkerPoolTest, OneTenantsSlowWorkLeavesThreadsForOthersAndForItsBriefWork) {
  std::latch release(1);
  std::latch others(2);
  std::atomic<int> started = 0;
  WorkerPool pool({2, 2});
  for (int i = 0; i < 10; ++i) {
    pool.Run(WorkerPool::kSlow, "x", [&] {
      ++started;
      release.wait();
    });
  }
  pool.Run(WorkerPool::kSlow, "y", [&] { others.count_down(); });
  pool.Run(WorkerPool::kBrief, "x", [&] { others.count_down(); });
  others.wait();
  EXPECT_LE(started, 1);
  release.count_down();
}

TEST(WorkerPoolTest, TenantsTakeTurns) {
  std::latch busy(2);
  std::latch first(1);
  std::latch done(6);
  std::string order;
  WorkerPool pool({2, 2});
  // One thread is held throughout, so the other's order is the whole order.
  for (std::latch* until : {&first, &done}) {
    pool.Run(WorkerPool::kSlow, until == &first ? "a" : "b", [&, until] {
      busy.count_down();
      until->wait();
    });
  }
  busy.wait();
  for (const char tenant : std::string_view("xxxxyy")) {
    pool.Run(WorkerPool::kSlow, {tenant}, [&, tenant] {
      order += tenant;
      done.count_down();
    });
  }
  first.count_down();
  done.wait();
  EXPECT_EQ(order, "xyxyxx");
}

}  // namespace
}  // namespace variate::server
