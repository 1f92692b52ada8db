#include "server/rpc/reduce_plans.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/job/sinks.h"
#include "kernels/reduce/segment_reduction.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"

namespace variate::server {
namespace {

constexpr uint64_t kMostSegmentsBetweenMarks = 4096;
// Reading more offsets than this holds a worker up for long.
constexpr uint64_t kBriefSegments = 1 << 20;

uint64_t ProductOf(std::span<const uint64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies());
}

absl::StatusOr<std::shared_ptr<const Plan>> Prepare(Check& check, const Job& job) {
  return check.OrDefer(check.runtime.backend.Prepare(job, check.effort()));
}

// `key` names it among the versions.
absl::StatusOr<ArrayStore::Reading> ReadArray(const Check& check, std::string_view field,
                                              const std::string& key,
                                              const v1::ArrayReference& asked, JobSource& source) {
  ABSL_ASSIGN_OR_RETURN(const ArrayStore::Reference reference,
                        ReadReference(absl::StrCat(field, ".name"), asked, check.runtime.limits));
  ABSL_ASSIGN_OR_RETURN(auto readings, check.runtime.arrays.Read(check.tenant, {&reference, 1}));
  const uint64_t version = readings.front().info.version;
  if (source.versions.try_emplace(key, version).first->second != version) {
    return NotAllowed("source.array.name", Quoted(key), absl::StrCat("be another beside ", field));
  }
  return std::move(readings.front());
}

bool IsOffset(Dtype dtype) { return dtype == Dtype::kInt64 || dtype == Dtype::kUint64; }

absl::StatusOr<Segments> ReadOffsets(Check& check, const v1::ParameterArray& asked, uint64_t stride,
                                     JobSource& source) {
  Runtime& runtime = check.runtime;
  Array offsets;
  std::string key;
  if (asked.has_stored()) {
    ABSL_ASSIGN_OR_RETURN(ArrayStore::Reading reading,
                          ReadArray(check, "offsets.stored", "/offsets", asked.stored(), source));
    offsets = std::move(reading.array);
    key = absl::StrCat(reading.info.version, " ", stride, " ", Quoted(check.tenant),
                       reading.info.name);
  } else {
    const std::string& bytes = asked.given().values();
    offsets.dtype = static_cast<Dtype>(asked.given().dtype());
    if (IsOffset(offsets.dtype) && bytes.size() % sizeof(uint64_t) != 0)
      return NotAllowed("the bytes of offsets", absl::StrCat(bytes.size()), "be a multiple of 8");
    ABSL_ASSIGN_OR_RETURN(offsets.buffer, runtime.backend.Allocate(bytes.size(), Memory::kDevice));
    ABSL_RETURN_IF_ERROR(
        runtime.backend.Write(std::as_bytes(std::span(bytes)), offsets.buffer->bytes().data()));
    offsets.shape = {bytes.size() / sizeof(uint64_t)};
  }
  if (!IsOffset(offsets.dtype) || offsets.shape.size() != 1 || offsets.shape[0] == 0) {
    return absl::InvalidArgumentError(
        "the offsets are not allowed: they must be int64 or uint64, on one axis, and at least one");
  }
  const uint64_t segments = offsets.shape[0] - 1;
  std::shared_ptr<const Survey> survey = key.empty() ? nullptr : runtime.surveys.Find(key);
  if (survey == nullptr) {
    if (segments > kBriefSegments && !check.may_compile) return check.Defer(Check::Wait::kCompiler);
    ABSL_ASSIGN_OR_RETURN(survey, Survey::Of(runtime.backend, *offsets.buffer, segments, stride));
    if (!key.empty())
      runtime.surveys.Insert(
          key, survey,
          PlanCache::kEntryBytes + survey->marks.size() * (sizeof(Mark) + sizeof(Stretch)));
  }
  if (const uint64_t last = survey->marks.back().sample; last > source.count) {
    return NotAllowed("the last of the offsets", absl::StrCat(static_cast<int64_t>(last)),
                      absl::StrCat("be from 0 to the count, ", source.count));
  }
  return Segments(std::move(offsets.buffer), std::move(survey));
}

absl::Status ReadSegments(Check& check, const v1::ReduceRequest& request,
                          const StatisticsSink& sink, JobSource& source, SweepInput& input) {
  const auto* array =
      input.values ? std::get_if<ArraySource>(&input.values->job().source) : nullptr;
  input.row_length = request.has_row_length() ? request.row_length()
                     : array                  ? ProductOf(std::span(array->array.shape).subspan(1))
                                              : 1;
  input.by_columns = request.axis() == v1::AXIS_COLUMNS;
  const std::string row_length = absl::StrCat(input.row_length);
  if (input.row_length == 0 && (request.has_row_length() || input.by_columns))
    return NotAllowed("row_length", "0", "be above 0");
  if (input.by_columns && input.row_length > std::numeric_limits<uint32_t>::max()) {
    return NotAllowed("row_length", row_length, "be below 2^32 for columns");
  }
  if (request.has_offsets()) {
    const uint64_t words = WordsPerResult(sink) * (input.values ? input.values->columns() : 1);
    ABSL_ASSIGN_OR_RETURN(
        input.segments,
        ReadOffsets(check, request.offsets(),
                    std::clamp<uint64_t>(kBatchWords / words, 1, kMostSegmentsBetweenMarks),
                    source));
  } else if (HasSegments(request)) {
    if (input.row_length > 0 && source.count % input.row_length != 0) {
      return NotAllowed("count", absl::StrCat(source.count),
                        "be a multiple of row_length, " + row_length);
    }
    const uint64_t rows =
        input.row_length > 0 ? source.count / input.row_length : array->array.shape[0];
    input.segments = input.by_columns ? Segments(1, rows) : Segments(rows, input.row_length);
  }
  return input.segments && input.segments->count() > 0
             ? CheckCount(sink, input.segments->shortest())
             : absl::OkStatus();
}

absl::StatusOr<Transform> ReadTransform(const Check& check, const v1::ReduceRequest& request,
                                        JobSource& source) {
  const std::optional<Dtype> dtype =
      source.plan ? std::optional(source.plan->dtype()) : std::nullopt;
  if (request.has_times()) {
    ABSL_ASSIGN_OR_RETURN(ArrayStore::Reading factors,
                          ReadArray(check, "times", "/times", request.times(), source));
    const auto* left = std::get_if<ArraySource>(&source.plan->job().source);
    const auto& shape = factors.array.shape;
    if (ProductOf(shape) != source.count) {
      return NotAllowed(
          "times", Quoted(factors.info.name),
          absl::StrCat("have count = ", source.count, " elements, and it has ", ProductOf(shape)));
    }
    if (left != nullptr && left->array.shape.size() > 1 && shape.size() > 1 &&
        ProductOf(left->array.shape) == source.count && left->array.shape != shape) {
      return NotAllowed("the shape of times", absl::StrJoin(shape, " by "),
                        absl::StrCat("be the source's, ", absl::StrJoin(left->array.shape, " by "),
                                     ": a dot product is no matrix product"));
    }
    factors.array.shape = std::vector(1, source.count);
    return Transform::Times(*dtype, std::move(factors.array));
  }
  Transform::Arrays arrays;
  for (const auto& [name, asked] : request.transform().arrays()) {
    ABSL_ASSIGN_OR_RETURN(
        ArrayStore::Reading reading,
        ReadArray(check, "transform.arrays", "/transform/" + name, asked, source));
    arrays.emplace(name, std::move(reading.array));
  }
  return Transform::Of(request.transform().expression(), dtype, std::move(arrays));
}

// A GPU selects within a segment in one launch, which transforms each value some 30 times.
absl::Status CheckRankedTransform(const Transform& transform, const StatisticsSink& sink) {
  constexpr double kMostSteps = 2000;
  const double steps = transform.program().expected_steps;
  if (steps <= kMostSteps || std::ranges::none_of(sink.statistics, IsByRank))
    return absl::OkStatus();
  return NotAllowed(
      "the transform's number of steps", absl::StrCat(steps),
      absl::StrCat("be at most ", kMostSteps,
                   " for quantiles of segments: fill an array by a program, and reduce that"));
}

// A tile of made values, or a shorter segment, must fit a sweep's memory.
absl::Status CheckFit(const SweepPlan& plan, uint64_t count) {
  const std::optional<Segments>& segments = plan.input().segments;
  const uint64_t samples =
      std::min<uint64_t>(segments && !segments->offsets() ? segments->longest() : count, kTileSize);
  if (plan.made_bytes() * samples <= kMaxSweepBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("samples or rows of ", plan.made_bytes(),
                   " bytes are not allowed in this reduction: ", samples, " of them must fit ",
                   kMaxSweepBytes, " bytes; fill an array, and reduce its columns"));
}

absl::StatusOr<JobSource> PlanSweeps(Check& check, const v1::ReduceRequest& request,
                                     StatisticsSink sink) {
  ABSL_RETURN_IF_ERROR(LeaveCallThread(check));
  if (request.count() > kMaxReductionSamples) return CheckCount(sink, request.count());
  JobSource source;
  if (request.source().kind_case() != v1::Source::KIND_NOT_SET || !request.has_transform()) {
    ABSL_ASSIGN_OR_RETURN(source, ReadValuesSource(check, check.runtime.plans, request.source(),
                                                   request.origin(), request.count()));
  } else if (request.origin().has_stream()) {
    return NotAllowed("origin.stream", Quoted(request.origin().stream().id()),
                      "be absent without a source");
  }
  source.count = request.count();
  auto input = std::make_shared<SweepInput>(SweepInput{source.plan});
  const bool transforms = request.has_transform() || request.has_times();
  if ((transforms || request.axis() == v1::AXIS_COLUMNS) && source.plan &&
      source.plan->columns() != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("a sample of ", source.plan->columns(),
                     " numbers is not allowed: columns and transforms need one"));
  }
  ABSL_RETURN_IF_ERROR(ReadSegments(check, request, sink, source, *input));
  if (transforms) {
    if (source.plan) source.drawn_dtype = source.dtype();
    ABSL_ASSIGN_OR_RETURN(input->transform, ReadTransform(check, request, source));
    if (input->segments) {
      ABSL_RETURN_IF_ERROR(CheckRankedTransform(*input->transform, sink));
    }
  }
  sink.sweeps = input;
  ABSL_ASSIGN_OR_RETURN(
      source.plan,
      Prepare(check, {source.plan ? source.plan->job().source : ArraySource(), std::move(sink)}));
  ABSL_RETURN_IF_ERROR(CheckFit(static_cast<const SweepPlan&>(*source.plan), source.count));
  return source;
}

absl::StatusOr<JobSource> PlanProduct(Check& check, const v1::ReduceRequest& request) {
  if (!request.source().has_array()) return Missing("source.array");
  const v1::MatrixProduct& product = request.matrix_product();
  JobSource source;
  ABSL_ASSIGN_OR_RETURN(const ArrayStore::Reading left,
                        ReadArray(check, "source.array", request.source().array().name(),
                                  request.source().array(), source));
  ABSL_ASSIGN_OR_RETURN(
      const ArrayStore::Reading right,
      ReadArray(check, "matrix_product.right", "/right", product.right(), source));
  source.count = request.count();
  const RightFactor times = {right.array, product.transpose_left(), product.transpose_right()};
  ABSL_ASSIGN_OR_RETURN(source.plan,
                        Prepare(check, {ArraySource{left.array, times}, ValuesSink()}));
  return source;
}

}  // namespace

absl::Status LeaveCallThread(Check& check) {
  return check.again || check.may_compile ? absl::OkStatus() : check.Defer(Check::Wait::kCompiler);
}

absl::StatusOr<JobSource> PlanReduce(Check& check, const v1::ReduceRequest& request) {
  if (request.has_matrix_product()) return PlanProduct(check, request);
  ABSL_ASSIGN_OR_RETURN(StatisticsSink sink, ReadSink(request));
  // The best guess, until the store has told.
  if (request.has_scrambles() && !check.stream_engine)
    check.stream_engine = Engine::kScrambledSobol;
  // A backend says so where it cannot fuse a source with a sink.
  absl::StatusOr<JobSource> source = absl::UnimplementedError("");
  if (CanFuse(sink) && !HasSegments(request) &&
      request.operation_case() == v1::ReduceRequest::OPERATION_NOT_SET) {
    source = ReadReductionSource(check, request);
  }
  if (absl::IsUnimplemented(source.status())) source = PlanSweeps(check, request, std::move(sink));
  ABSL_RETURN_IF_ERROR(source.status());
  ABSL_RETURN_IF_ERROR(
      CheckIndependence(request, check.EngineOf(request.source(), request.origin())));
  return source;
}

}  // namespace variate::server
