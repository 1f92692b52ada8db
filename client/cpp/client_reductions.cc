// The client's reductions.
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "client/cpp/layouts.h"
#include "client/cpp/long_job.h"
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

double ValueOf(const v1::ReduceResult& result, v1::Statistic statistic) {
  for (const v1::StatisticValue& value : result.statistics()) {
    double real = value.real();
    if (value.statistic() == statistic &&
        (value.has_real() || absl::SimpleAtod(value.integer(), &real))) {
      return real;
    }
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

double Reduced::operator[](v1::Statistic statistic) const { return ValueOf(result, statistic); }

double Reduced::Of(std::string_view column, v1::Statistic statistic) const {
  for (const v1::ReduceResult& each : columns) {
    if (each.name() == column) return ValueOf(each, statistic);
  }
  return std::numeric_limits<double>::quiet_NaN();
}

absl::StatusOr<Reduced> Client::Reduce(const Source& source, const Origin& origin, uint64_t count,
                                       const Reduction& reduction, const CallOptions& options) {
  ABSL_RETURN_IF_ERROR(source.status());
  // The responses name the dtype, but not a program's fields.
  std::vector<Field> fields(1);
  if (source.message().has_program()) {
    ABSL_ASSIGN_OR_RETURN(fields, FieldsOf(*session_, source, reduction.dtype, options));
  }
  v1::ReduceRequest request = ToMessage(reduction);
  *request.mutable_source() = ToMessage(source, reduction.dtype);
  *request.mutable_origin() = origin;
  request.set_count(count);
  if (Reserves(origin)) *request.mutable_request_id() = session_->NextRequestId();

  Reduced reduced;
  const auto take = [&](v1::ReduceResponse& response, bool first) {
    if (first) {
      reduced.columns.clear();
      // From here on a retry goes by address, which needs no id to be remembered.
      *request.mutable_origin() = FromAddress(FromMessage(response.address()));
      request.clear_request_id();
      PinVersions(response.versions(), *request.mutable_source());
    }
    for (v1::ReduceResult& result : *response.mutable_results()) {
      reduced.columns.push_back(std::move(result));
    }
  };
  ABSL_ASSIGN_OR_RETURN(
      reduced.range,
      FollowJob<v1::ReduceResponse>(*session_, request, RangeOf(fields, count), options, take));
  if (reduced.columns.size() != NumbersOf(fields)) {
    return absl::DataLossError("the server ended the reduction without its results");
  }
  reduced.result = reduced.columns.front();
  return reduced;
}

}  // namespace variate::client
