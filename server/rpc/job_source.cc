#include "server/rpc/job_source.h"

#include <limits>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/per_sample.h"
#include "kernels/reduce/sweep_plan.h"
#include "server/arrays/shapes.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"
#include "server/rpc/parameter_arrays.h"
#include "server/rpc/plans.h"
#include "server/rpc/reduce_request.h"

namespace variate::server {
namespace {

// A refusal must come before a stream moves, so the first offset has to be known here.
absl::StatusOr<uint64_t> ReadFirstRow(const v1::Source& source, const v1::Origin& origin,
                                      uint64_t count) {
  uint64_t first_row = 0;
  if (source.has_row_origin()) {
    const v1::StreamRange& stream = origin.stream();
    const std::string value = absl::StrCat(source.row_origin());
    if (origin.has_stream() && stream.position_case() == v1::StreamRange::POSITION_NOT_SET) {
      return NotAllowed("row_origin", value, "come with expected_offset or replay_offset");
    }
    const uint64_t offset = !origin.has_stream()         ? origin.address().offset()
                            : stream.has_replay_offset() ? stream.replay_offset()
                                                         : stream.expected_offset();
    if (source.row_origin() > offset) {
      return NotAllowed("row_origin", value, absl::StrCat("be at most the offset, ", offset));
    }
    first_row = offset - source.row_origin();
  }
  if (absl::uint128(first_row) + count > std::numeric_limits<int64_t>::max()) {
    return NotAllowed("count", absl::StrCat(count), "keep a program's rows below 2^63 - 1");
  }
  return first_row;
}

absl::Status ReadProgram(Check& check, const v1::Source& source, const v1::Origin& origin,
                         Sink sink, JobSource& read) {
  ABSL_ASSIGN_OR_RETURN(read.origin, ReadOrigin(origin, read.count, check.runtime.limits));
  ABSL_ASSIGN_OR_RETURN(read.first_row, ReadFirstRow(source, origin, read.count));
  ABSL_ASSIGN_OR_RETURN(read.plan, PlanProgram(check, source.program(),
                                               ReadFeed(source, check.EngineOf(source, origin)),
                                               std::move(sink), read.versions));
  return absl::OkStatus();
}

absl::Status ReadArray(const Check& check, const v1::ArrayReference& array, v1::Origin origin,
                       Sink sink, JobSource& read) {
  Runtime& runtime = check.runtime;
  if (origin.has_stream()) {
    return NotAllowed("origin.stream", Quoted(origin.stream().id()),
                      "be absent for an array, whose elements are no random draw");
  }
  // Elements depend on no seed, so an offset needs none.
  origin.mutable_address()->set_seed(origin.address().seed());
  ABSL_ASSIGN_OR_RETURN(read.origin, ReadOrigin(origin, read.count, runtime.limits));
  ABSL_ASSIGN_OR_RETURN(const ArrayStore::Reference reference,
                        ReadReference("array.name", array, runtime.limits));
  ABSL_ASSIGN_OR_RETURN(const auto readings, runtime.arrays.Read(check.tenant, {&reference, 1}));
  const auto& [values, info] = readings.front();
  ABSL_ASSIGN_OR_RETURN(const uint64_t elements, CountElements(info.shape));
  if (origin.address().offset() + read.count > elements) {
    return absl::OutOfRangeError(absl::StrCat("count = ", read.count, " is not allowed at offset ",
                                              origin.address().offset(), ": array ",
                                              Quoted(info.name), " has ", elements, " elements"));
  }
  read.versions.emplace(info.name, info.version);
  ABSL_ASSIGN_OR_RETURN(read.plan, runtime.backend.Prepare({ArraySource{values}, std::move(sink)}));
  return absl::OkStatus();
}

absl::StatusOr<JobSource> ReadUncached(Check& check, const v1::Source& source,
                                       const v1::Origin& origin, uint64_t count, Sink sink) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(source));
  if (!source.arrays().empty()) {
    return NotAllowed("arrays", Quoted(source.arrays().begin()->first), "come with a distribution");
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ReadDtype(source.dtype()));
  JobSource read;
  read.count = count;
  ABSL_RETURN_IF_ERROR(source.has_program()
                           ? ReadProgram(check, source, origin, std::move(sink), read)
                           : ReadArray(check, source.array(), origin, std::move(sink), read));
  if (source.has_array() && (source.inversion() || source.has_dimensions())) {
    return NotAllowed("source", "array",
                      "come without inversion and dimensions, which are for draws");
  }
  if (dtype && source.dtype() != read.dtype()) {
    return NotAllowed("dtype", NameOf(*dtype),
                      "be absent, or the type of the array or of all the program's outputs");
  }
  return read;
}

absl::StatusOr<JobSource> ReadWithArrays(Check& check, const v1::Source& source,
                                         const v1::Origin& origin, uint64_t count, Sink sink,
                                         const std::string& sink_key) {
  JobSource read;
  read.count = count;
  ABSL_ASSIGN_OR_RETURN(DistributionSource distribution,
                        ReadSource(source, check.EngineOf(source, origin)));
  ABSL_ASSIGN_OR_RETURN(read.origin, ReadOrigin(origin, count, check.runtime.limits));
  // Only parameters for each sample have rows.
  if (PerSample::Serves(distribution.name)) {
    ABSL_ASSIGN_OR_RETURN(read.first_row, ReadFirstRow(source, origin, count));
  }
  ABSL_ASSIGN_OR_RETURN(read.plan, PlanWithArrays(check, source, std::move(distribution),
                                                  std::move(sink), sink_key, read.versions));
  return read;
}

absl::StatusOr<JobSource> WithRange(Check& check, absl::StatusOr<std::shared_ptr<const Plan>> plan,
                                    const v1::Origin& origin, uint64_t count) {
  JobSource read;
  read.count = count;
  ABSL_ASSIGN_OR_RETURN(read.plan, check.OrDefer(std::move(plan)));
  ABSL_ASSIGN_OR_RETURN(read.origin, ReadOrigin(origin, count, check.runtime.limits));
  return read;
}

}  // namespace

size_t JobSource::OwnTableBytes() const {
  // Its holders are the cache and this job.
  const auto own = [](const std::shared_ptr<const Plan>& each) {
    return each != nullptr && each.use_count() <= 2 ? each->table_bytes() : 0;
  };
  const SweepInput* input = SweepInputOf(plan->job());
  return own(plan) + (input != nullptr ? own(input->values) : 0);
}

v1::Dtype JobSource::dtype() const {
  if (drawn_dtype) return *drawn_dtype;
  for (const Field& field : plan->fields()) {
    if (field.dtype != plan->dtype()) return v1::DTYPE_UNSPECIFIED;
  }
  return static_cast<v1::Dtype>(plan->dtype());
}

absl::StatusOr<JobSource> ReadValuesSource(Check& check, PlanCache& cache, const v1::Source& source,
                                           const v1::Origin& origin, uint64_t count) {
  if (IsBuiltIn(source))
    return WithRange(check,
                     PlanValues(cache, source, check.EngineOf(source, origin), check.effort()),
                     origin, count);
  if (source.has_distribution()) {
    return ReadWithArrays(check, source, origin, count, ValuesSink(), " values");
  }
  return ReadUncached(check, source, origin, count, ValuesSink());
}

absl::StatusOr<JobSource> ReadReductionSource(Check& check, const v1::ReduceRequest& request) {
  if (IsBuiltIn(request.source())) {
    return WithRange(
        check,
        PlanReduction(check.runtime.plans, request,
                      check.EngineOf(request.source(), request.origin()), check.effort()),
        request.origin(), request.count());
  }
  ABSL_ASSIGN_OR_RETURN(StatisticsSink sink, ReadSink(request));
  if (request.source().has_distribution()) {
    v1::ReduceRequest rest = WithoutRange(request);
    rest.clear_source();
    return ReadWithArrays(check, request.source(), request.origin(), request.count(),
                          std::move(sink), " statistics " + rest.SerializeAsString());
  }
  return ReadUncached(check, request.source(), request.origin(), request.count(), std::move(sink));
}

}  // namespace variate::server
