#include "server/rpc/plan_cache.h"

#include <iterator>

#include "absl/status/status_macros.h"

namespace variate::server {
namespace {

size_t BytesOf(const Plan& plan) { return PlanCache::kEntryBytes + plan.table_bytes(); }

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> PlanCache::Get(
    std::string key, absl::FunctionRef<absl::StatusOr<Job>()> translate) {
  if (std::shared_ptr<const Plan> plan = Find(key)) return plan;
  ABSL_ASSIGN_OR_RETURN(const Job job, translate());
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan, backend_.Prepare(job));
  Insert(std::move(key), plan);
  return plan;
}

std::shared_ptr<const Plan> PlanCache::Find(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->second;
}

void PlanCache::Insert(std::string key, std::shared_ptr<const Plan> plan) {
  Entries evicted;  // Destroyed after the lock: freeing a table may wait for the device.
  const std::scoped_lock lock(mutex_);
  if (index_.contains(key)) return;
  bytes_ += BytesOf(*plan);
  entries_.emplace_front(std::move(key), std::move(plan));
  index_.emplace(entries_.front().first, entries_.begin());
  while (bytes_ > capacity_) {
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
    index_.erase(evicted.front().first);
    bytes_ -= BytesOf(*evicted.front().second);
  }
}

}  // namespace variate::server
