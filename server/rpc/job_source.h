// A job's source and range, checked and planned, whatever the kind of source.
#ifndef VARIATE_SERVER_RPC_JOB_SOURCE_H_
#define VARIATE_SERVER_RPC_JOB_SOURCE_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "server/rpc/fields.h"
#include "server/rpc/program_plans.h"
#include "variate/v1/reductions.pb.h"

namespace variate::server {

struct JobSource {
  // That of all the fields, or unspecified.
  v1::Dtype dtype() const;
  // Those of the plan's tables, unless another job holds them already.
  size_t OwnTableBytes() const;

  std::shared_ptr<const Plan> plan;
  Origin origin;
  uint64_t count = 0;
  // A program's `row` at the first sample.
  uint64_t first_row = 0;
  Versions versions;
  // The samples' own, where the plan's is that of their transform.
  std::optional<v1::Dtype> drawn_dtype = {};
};

// Only a distribution is planned in `cache`.
absl::StatusOr<JobSource> ReadValuesSource(Check& check, PlanCache& cache, const v1::Source& source,
                                           const v1::Origin& origin, uint64_t count);
absl::StatusOr<JobSource> ReadReductionSource(Check& check, const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_JOB_SOURCE_H_
