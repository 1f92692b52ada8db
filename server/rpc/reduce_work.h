// The kinds of work that a `Reduce` call does, and how each answers.
#ifndef VARIATE_SERVER_RPC_REDUCE_WORK_H_
#define VARIATE_SERVER_RPC_REDUCE_WORK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/reduce/passes.h"
#include "kernels/reduce/sweep.h"
#include "server/rpc/check.h"
#include "server/rpc/job_source.h"
#include "variate/v1/reductions.pb.h"

namespace variate::server {

// A response takes results until it has this size.
inline constexpr size_t kReduceResponseBytes = size_t{1} << 20;

// Not thread-safe.
class ReduceWork {
 public:
  virtual ~ReduceWork() = default;

  // Call it once.
  virtual Passes Run(RangeStart start) = 0;

  // As in the response.
  virtual uint64_t completed() const = 0;
  virtual void WriteEstimates(v1::ReduceResponse& /*response*/) const {}

  // In a pause, or after the last pass. Returns whether that is all for now.
  virtual bool WriteResults(v1::ReduceResponse& response, bool at_end) = 0;

  // The arrays that it has written. After the last pass it publishes them.
  std::shared_ptr<ArrayStore::Draft> draft;
  // As in `CheckedJob`.
  size_t held_bytes = 0;
};

// The memory for the states and counts of one segment's columns while its parts run.
size_t BytesOfRange(const Plan& plan);

// Refuses a reduction that would hold too much of the host's memory.
absl::Status CheckHeld(size_t bytes);

// Each takes a request that `PlanReduce` has planned.
absl::StatusOr<std::unique_ptr<ReduceWork>> RangeWork(const v1::ReduceRequest& request,
                                                      const JobSource& source);
absl::StatusOr<std::unique_ptr<ReduceWork>> SegmentWork(Check& check,
                                                        const v1::ReduceRequest& request,
                                                        const JobSource& source);
absl::StatusOr<std::unique_ptr<ReduceWork>> ProductWork(Check& check,
                                                        const v1::ReduceRequest& request,
                                                        const JobSource& source);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_REDUCE_WORK_H_
