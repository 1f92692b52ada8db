#include "server/rpc/plan_cache.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "kernels/job/registry.h"

namespace variate::server {

absl::StatusOr<std::shared_ptr<const Plan>> PlanCache::Get(
    std::string key, absl::FunctionRef<absl::StatusOr<Job>()> translate, Effort effort) {
  if (std::shared_ptr<const Plan> plan = plans_.Find(key)) return plan;
  ABSL_ASSIGN_OR_RETURN(const Job job, translate());
  // The key may hold lists, and the plan a population that came with the request.
  const size_t held = kEntryBytes + 2 * key.size();
  if (const auto* source = std::get_if<DistributionSource>(&job.source);
      effort == Effort::kBrief && source != nullptr && BuildsLongTable(*source)) {
    return absl::DeadlineExceededError("a table has to be built");
  }
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<const Plan> plan, backend_.Prepare(job, effort));
  return plans_.Insert(std::move(key), plan, held + plan->table_bytes());
}

}  // namespace variate::server
