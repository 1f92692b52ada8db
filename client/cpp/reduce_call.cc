#include "client/cpp/reduce_call.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "client/cpp/layouts.h"
#include "client/cpp/long_job.h"
#include "client/cpp/wire.h"

namespace variate::client {
namespace {

// Makes a retry read what the first attempt read.
void Pin(const v1::ReduceResponse& first, v1::ReduceRequest& request) {
  *request.mutable_origin() = FromAddress(FromMessage(first.address()));
  request.clear_request_id();
  google::protobuf::Map<std::string, uint64_t> others = first.versions();
  const auto pin = [&](const std::string& key, v1::ArrayReference& array) {
    if (others.contains(key)) array.set_version(others.at(key));
    others.erase(key);
  };
  if (request.has_times()) pin("/times", *request.mutable_times());
  if (request.offsets().has_stored()) pin("/offsets", *request.mutable_offsets()->mutable_stored());
  if (request.has_transform()) {
    for (auto& [name, array] : *request.mutable_transform()->mutable_arrays())
      pin("/transform/" + name, array);
  }
  PinVersions(others, *request.mutable_source());
}

void Collect(v1::ReduceResponse& response, ReduceAnswer& answer) {
  Reduced& reduced = answer.reduced;
  std::ranges::move(*response.mutable_results(), std::back_inserter(reduced.columns));
  reduced.covariance.insert(reduced.covariance.end(), response.covariance().begin(),
                            response.covariance().end());
  reduced.edges.insert(reduced.edges.end(), response.edges().begin(), response.edges().end());
  for (int i = 0; i < response.segments_size(); ++i) {
    if (i == std::ssize(reduced.segments)) {
      reduced.segments.push_back(std::move(*response.mutable_segments(i)));
    } else {
      reduced.segments[i].mutable_values()->append(response.segments(i).values());
    }
  }
  for (const v1::Array& array : response.arrays()) {
    reduced.arrays.push_back({array.name(),
                              static_cast<Dtype>(array.dtype()),
                              {array.shape().begin(), array.shape().end()},
                              array.version()});
  }
  if (response.has_state()) answer.state = std::move(*response.mutable_state());
}

bool IsWhole(const v1::ReduceRequest& request, const ReduceAnswer& answer, size_t least_columns) {
  const Reduced& reduced = answer.reduced;
  if (request.partial()) return answer.state.count() == request.count();
  if (!request.into().empty()) return std::ssize(reduced.arrays) == request.into_size();
  if (request.axis() == v1::AXIS_UNSPECIFIED && !request.has_offsets())
    return reduced.columns.size() >= least_columns;
  return (!reduced.segments.empty() || !reduced.covariance.empty()) &&
         std::ranges::all_of(reduced.segments, [](const v1::SegmentValues& series) {
           return series.values().size() ==
                  sizeof(uint64_t) *
                      ElementsOf(Shape(series.shape().begin(), series.shape().end()));
         });
}

}  // namespace

absl::StatusOr<ReduceAnswer> RunReduction(Session& session, v1::ReduceRequest request,
                                          std::vector<Field> fields, const CallOptions& options,
                                          const decltype(Reduction::on_estimates)& on_estimates) {
  const bool writes = !request.into().empty();
  if (writes || Reserves(request.origin())) *request.mutable_request_id() = session.NextRequestId();
  const size_t least_columns = NumbersOf(fields);
  ReduceAnswer answer;
  uint64_t covered = 0;
  const auto take = [&](v1::ReduceResponse& response, bool first) {
    if (first) answer = {};
    // A retry goes by address, which needs no id to be remembered, unless it writes arrays.
    if (first && !writes) Pin(response, request);
    if (on_estimates && !response.estimates().empty()) {
      on_estimates(std::vector(response.estimates().begin(), response.estimates().end()));
    }
    covered = response.completed();
    Collect(response, answer);
  };
  ABSL_ASSIGN_OR_RETURN(
      Range range,
      FollowJob<v1::ReduceResponse>(session, request, RangeOf(std::move(fields), request.count()),
                                    options, take));
  if (!IsWhole(request, answer, least_columns)) {
    return absl::DataLossError("the server ended the reduction without its results");
  }
  if (request.has_target_stderr()) range.count = covered;
  answer.reduced.range = std::move(range);
  if (!answer.reduced.columns.empty()) answer.reduced.result = answer.reduced.columns.front();
  return answer;
}

}  // namespace variate::client
