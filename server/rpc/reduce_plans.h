// Turns a reduction's request into a plan: fused with its source where it can be, or else of
// sweeps.
#ifndef VARIATE_SERVER_RPC_REDUCE_PLANS_H_
#define VARIATE_SERVER_RPC_REDUCE_PLANS_H_

#include "absl/status/statusor.h"
#include "server/rpc/job_source.h"
#include "server/rpc/reduce_request.h"

namespace variate::server {

// Defers a check that is on gRPC's own thread to a worker.
absl::Status LeaveCallThread(Check& check);

// The request has passed `CheckCombination`.
absl::StatusOr<JobSource> PlanReduce(Check& check, const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_REDUCE_PLANS_H_
