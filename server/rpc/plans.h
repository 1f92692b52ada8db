// Turns a request's distribution and sink into a plan.
#ifndef VARIATE_SERVER_RPC_PLANS_H_
#define VARIATE_SERVER_RPC_PLANS_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/rpc/plan_cache.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

// Whether the source is for these functions: a distribution, or none.
inline bool IsBuiltIn(const v1::Source& source) {
  return !source.has_program() && !source.has_array();
}

// "program", "array", or the distribution's name. Empty for none.
std::string_view KindOf(const v1::Source& source);

absl::StatusOr<StatisticsSink> ReadSink(const v1::ReduceRequest& request);

absl::StatusOr<std::shared_ptr<const Plan>> PlanValues(PlanCache& cache, const v1::Source& source);

absl::StatusOr<std::shared_ptr<const Plan>> PlanReduction(PlanCache& cache,
                                                          const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PLANS_H_
