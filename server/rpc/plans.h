// Turns a request's source and sink into a plan.
#ifndef VARIATE_SERVER_RPC_PLANS_H_
#define VARIATE_SERVER_RPC_PLANS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/rpc/plan_cache.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

absl::StatusOr<std::shared_ptr<const Plan>> PlanValues(PlanCache& cache, const v1::Source& source);

absl::StatusOr<std::shared_ptr<const Plan>> PlanReduction(PlanCache& cache,
                                                          const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PLANS_H_
