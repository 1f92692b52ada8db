// Checks and translates what a reduction asks for, apart from its source and its arrays.
#ifndef VARIATE_SERVER_RPC_REDUCE_REQUEST_H_
#define VARIATE_SERVER_RPC_REDUCE_REQUEST_H_

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "variate/v1/reductions.pb.h"

namespace variate::server {

inline bool HasSegments(const v1::ReduceRequest& request) {
  return request.axis() != v1::AXIS_UNSPECIFIED || request.has_offsets();
}

// Refuses fields that do not go together.
absl::Status CheckCombination(const v1::ReduceRequest& request);

// Refuses what the engine's samples cannot give.
absl::Status CheckIndependence(const v1::ReduceRequest& request, Engine engine);

// All that a plan depends on.
v1::ReduceRequest WithoutRange(v1::ReduceRequest request);

// It has no sweeps.
absl::StatusOr<StatisticsSink> ReadSink(const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_REDUCE_REQUEST_H_
