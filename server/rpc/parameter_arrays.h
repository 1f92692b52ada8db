// Plans a distribution whose parameters come in `Source.arrays`.
#ifndef VARIATE_SERVER_RPC_PARAMETER_ARRAYS_H_
#define VARIATE_SERVER_RPC_PARAMETER_ARRAYS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/rpc/check.h"
#include "server/rpc/program_plans.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

// `read` is the source without its arrays, and `sink_key` stands for the sink. Tables and the
// checks of stored elements are kept by the arrays' versions. The plan holds its arrays.
absl::StatusOr<std::shared_ptr<const Plan>> PlanWithArrays(Check& check, const v1::Source& source,
                                                           DistributionSource read, Sink sink,
                                                           const std::string& sink_key,
                                                           Versions& versions);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PARAMETER_ARRAYS_H_
