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

// Whether the source is for these functions: a distribution without arrays, or none.
inline bool IsBuiltIn(const v1::Source& source) {
  return !source.has_program() && !source.has_array() && source.arrays().empty();
}

// Whether it is, and a sample is one number.
bool IsPlain(const v1::Source& source);

// "program", "array", or the distribution's name. Empty for none.
std::string_view KindOf(const v1::Source& source);

// A distribution, but for its arrays.
absl::StatusOr<DistributionSource> ReadSource(const v1::Source& source, Engine engine);

Feed ReadFeed(const v1::Source& source, Engine engine);

// Whether a distribution that Philox can draw also suits this engine. It builds no long table.
absl::Status CheckEngine(const v1::Source& source, Engine engine);

absl::StatusOr<std::shared_ptr<const Plan>> PlanValues(PlanCache& cache, const v1::Source& source,
                                                       Engine engine, Effort effort);

absl::StatusOr<std::shared_ptr<const Plan>> PlanReduction(PlanCache& cache,
                                                          const v1::ReduceRequest& request,
                                                          Engine engine, Effort effort);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PLANS_H_
