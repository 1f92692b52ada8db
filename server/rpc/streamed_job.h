// A request whose answer is a series of responses, apart from the call that carries them.
#ifndef VARIATE_SERVER_RPC_STREAMED_JOB_H_
#define VARIATE_SERVER_RPC_STREAMED_JOB_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/rpc/check.h"
#include "server/rpc/fields.h"
#include "variate/v1/arrays.pb.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/samples.pb.h"

namespace variate::v1 {
class EvaluateDensityRequest;
class EvaluateDensityResponse;
class SamplePosteriorRequest;
class SamplePosteriorResponse;
}  // namespace variate::v1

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

// The repeat of a request that has been applied.
template <typename Response>
class RepeatedJob final : public StreamedJob<Response> {
 public:
  explicit RepeatedJob(Response last) : last_(std::move(last)) {}

  void Start(const Address& /*address*/, std::function<void()> /*notify*/) override {}
  absl::StatusOr<Step> Next(Response& response) override {
    response = last_;
    return Step::kLast;
  }
  uint64_t completed() const override { return last_.completed(); }

 private:
  Response last_;
};

// Nothing but a fault can stop a checked job, so only now may its stream move.
template <typename Response>
struct CheckedJob {
  std::unique_ptr<StreamedJob<Response>> job;
  Origin origin;
  std::optional<RequestId> request_id;
  // The memory that the job holds beside its request, its arrays and the buffer pool.
  size_t held_bytes = 0;
};

absl::StatusOr<CheckedJob<v1::SampleResponse>> CheckJob(Check& check,
                                                        const v1::SampleRequest& request);
absl::StatusOr<CheckedJob<v1::ReduceResponse>> CheckJob(Check& check,
                                                        const v1::ReduceRequest& request);
absl::StatusOr<CheckedJob<v1::FillArraysResponse>> CheckJob(Check& check,
                                                            const v1::FillArraysRequest& request);
absl::StatusOr<CheckedJob<v1::SamplePosteriorResponse>> CheckJob(
    Check& check, const v1::SamplePosteriorRequest& request);
absl::StatusOr<CheckedJob<v1::EvaluateDensityResponse>> CheckJob(
    Check& check, const v1::EvaluateDensityRequest& request);

// What a model's job counts its progress up to.
inline constexpr uint64_t kPosteriorProgress = 1000;

// The number of samples that a request asks for.
uint64_t CountOf(const v1::FillArraysRequest& request);
uint64_t CountOf(const auto& request) {
  if constexpr (requires { request.model(); }) {
    return kPosteriorProgress;
  } else {
    return request.count();
  }
}

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_STREAMED_JOB_H_
