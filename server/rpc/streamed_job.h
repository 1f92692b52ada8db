// A request whose answer is a series of responses, apart from the call that carries them.
#ifndef VARIATE_SERVER_RPC_STREAMED_JOB_H_
#define VARIATE_SERVER_RPC_STREAMED_JOB_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/rpc/fields.h"
#include "server/rpc/runtime.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/samples.pb.h"

namespace variate::server {

enum class Step { kWait, kMore, kLast };

// Destroying a job cancels it. Not thread-safe.
template <typename Response>
class StreamedJob {
 public:
  virtual ~StreamedJob() = default;

  // `notify` is called, on a launch thread, when `Next` may no longer have to wait.
  virtual void Start(const Address& address, std::function<void()> notify) = 0;

  // Fills an empty response, unless it returns `kWait`.
  virtual absl::StatusOr<Step> Next(Response& response) = 0;

  virtual uint64_t completed() const = 0;
};

// Nothing but a fault can stop a checked job, so only now may its stream move.
template <typename Response>
struct CheckedJob {
  std::unique_ptr<StreamedJob<Response>> job;
  Origin origin;
  std::optional<RequestId> request_id;
};

absl::StatusOr<CheckedJob<v1::SampleResponse>> CheckJob(Runtime& runtime, const std::string& tenant,
                                                        const v1::SampleRequest& request);
absl::StatusOr<CheckedJob<v1::ReduceResponse>> CheckJob(Runtime& runtime, const std::string& tenant,
                                                        const v1::ReduceRequest& request);

// The memory that a job holds outside the buffer pool.
size_t HeldBytes(const v1::SampleRequest& request);
size_t HeldBytes(const v1::ReduceRequest& request);

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_STREAMED_JOB_H_
