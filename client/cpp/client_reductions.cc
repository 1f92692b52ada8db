// The client's reductions.
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "client/cpp/backoff.h"
#include "client/cpp/session.h"
#include "client/cpp/wire.h"
#include "variate/client/client.h"

namespace variate::client {
namespace {

v1::ReduceRequest ToMessage(const Reduction& reduction) {
  v1::ReduceRequest request;
  for (const v1::Statistic statistic : reduction.statistics) request.add_statistics(statistic);
  if (reduction.histogram) {
    request.mutable_even_bins()->set_count(reduction.histogram->count);
    request.mutable_even_bins()->set_low(reduction.histogram->low);
    request.mutable_even_bins()->set_high(reduction.histogram->high);
  }
  return request;
}

}  // namespace

double Reduced::operator[](v1::Statistic statistic) const {
  for (const v1::StatisticValue& value : result.statistics()) {
    double real = value.real();
    if (value.statistic() == statistic &&
        (value.has_real() || absl::SimpleAtod(value.integer(), &real))) {
      return real;
    }
  }
  return std::numeric_limits<double>::quiet_NaN();
}

absl::StatusOr<Reduced> Client::Reduce(const Source& source, const Origin& origin, uint64_t count,
                                       const Reduction& reduction, const CallOptions& options) {
  ABSL_RETURN_IF_ERROR(source.status());
  v1::ReduceRequest request = ToMessage(reduction);
  *request.mutable_source() = ToMessage(source, reduction.dtype);
  *request.mutable_origin() = origin;
  request.set_count(count);
  if (Reserves(origin)) *request.mutable_request_id() = session_->NextRequestId();

  Backoff backoff(session_->options().retry_for, options);
  v1::ReduceResponse response;
  std::optional<Range> range;
  uint64_t furthest = 0;
  const auto on_response = [&] {
    if (!range) {
      range = {FromMessage(response.address()), count, static_cast<Dtype>(response.dtype())};
      if (options.progress) options.progress(*range, 0);
      // From here on a retry goes by address, which needs no id to be remembered.
      *request.mutable_origin() = FromAddress(range->address);
      request.clear_request_id();
    }
    // A retry starts from the beginning, so only new ground is progress.
    if (response.completed() > furthest) {
      furthest = response.completed();
      backoff.Reset();
      if (options.progress) options.progress(*range, furthest);
    }
    return absl::OkStatus();
  };
  absl::Status status;
  do {
    status = session_->Attempt(ThreadNumber(), request, response, options, on_response);
  } while (backoff.Retry(status));
  ABSL_RETURN_IF_ERROR(status);
  if (!range || !response.has_result()) {
    return absl::DataLossError("the server ended the reduction without a result");
  }
  return Reduced{*range, std::move(*response.mutable_result())};
}

}  // namespace variate::client
