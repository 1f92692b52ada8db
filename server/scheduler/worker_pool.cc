#include "server/scheduler/worker_pool.h"

#include <utility>

namespace variate::server {

WorkerPool::WorkerPool(std::array<int, kLaneCount> threads) {
  for (int lane = 0; lane < kLaneCount; ++lane) {
    lines_[lane].threads = threads[lane];
    for (int i = 0; i < threads[lane]; ++i) {
      threads_.emplace_back([this, lane] { Serve(lines_[lane]); });
    }
  }
}

void WorkerPool::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    for (Line& line : lines_) line.work.notify_all();
  }
  threads_.clear();
}

void WorkerPool::Run(Lane lane, const std::string& tenant, absl::AnyInvocable<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopping_) return;
    lines_[lane].tenants[tenant].queue.push_back(std::move(work));
  }
  lines_[lane].work.notify_one();
}

WorkerPool::Tenant* WorkerPool::Line::Next() {
  Tenant* next = nullptr;
  for (auto& [name, tenant] : tenants) {
    if (tenant.queue.empty() || tenant.running + 1 >= threads) continue;
    if (next == nullptr ||
        std::pair(tenant.running, tenant.last_turn) < std::pair(next->running, next->last_turn)) {
      next = &tenant;
    }
  }
  return next;
}

void WorkerPool::Serve(Line& line) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    Tenant* tenant = line.Next();
    if (tenant == nullptr) {
      line.work.wait(lock);
      continue;
    }
    absl::AnyInvocable<void()> work = std::move(tenant->queue.front());
    tenant->queue.pop_front();
    tenant->last_turn = ++turns_;
    ++tenant->running;
    if (line.Next() != nullptr) line.work.notify_one();
    lock.unlock();
    std::exchange(work, nullptr)();
    lock.lock();
    --tenant->running;
  }
}

}  // namespace variate::server
