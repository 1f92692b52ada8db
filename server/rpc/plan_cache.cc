#include "server/rpc/plan_cache.h"

#include <utility>

#include "absl/status/status_macros.h"

namespace variate::server {

absl::StatusOr<std::shared_ptr<const Plan>> PlanCache::Get(
    std::string key, absl::FunctionRef<absl::StatusOr<Job>()> translate, Effort effort) {
  if (std::shared_ptr<const Plan> plan = plans_.Find(key)) return plan;
  ABSL_ASSIGN_OR_RETURN(const Job job, translate());
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<const Plan> plan, backend_.Prepare(job, effort));
  return plans_.Insert(std::move(key), plan, kEntryBytes + plan->table_bytes());
}

}  // namespace variate::server
