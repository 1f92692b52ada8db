// Shares a long reduction among the replicas.
#ifndef VARIATE_CLIENT_CPP_SPLIT_REDUCTION_H_
#define VARIATE_CLIENT_CPP_SPLIT_REDUCTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/reduce_call.h"

namespace variate::client {

// As `RunReduction`, with the same bits. The reduction begins on one replica, which checks it and
// fixes its range. If it does not end soon, it begins again in parts, and gives no more estimates.
absl::StatusOr<ReduceAnswer> RunOnReplicas(Session& session, const v1::ReduceRequest& request,
                                           const std::vector<Field>& fields,
                                           const CallOptions& options,
                                           const decltype(Reduction::on_estimates)& on_estimates);

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_SPLIT_REDUCTION_H_
