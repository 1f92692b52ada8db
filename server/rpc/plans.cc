#include "server/rpc/plans.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/reflection.h"
#include "kernels/job/registry.h"
#include "server/errors.h"
#include "server/rpc/fields.h"
#include "server/rpc/reduce_request.h"

namespace variate::server {
namespace {

namespace pb = google::protobuf;

absl::StatusOr<Argument> ReadArgument(const pb::Message& message,
                                      const pb::FieldDescriptor& field) {
  const pb::Reflection& reflection = *message.GetReflection();
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return Argument(reflection.GetDouble(message, &field));
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return Argument(absl::int128(reflection.GetInt64(message, &field)));
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return Argument(absl::int128(reflection.GetUInt64(message, &field)));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return Argument(reflection.GetBool(message, &field));
    default:
      return absl::UnimplementedError(absl::StrCat(field.full_name(), " has an unsupported type"));
  }
}

template <typename T>
std::vector<double> ReadList(const pb::Message& message, const pb::FieldDescriptor& field) {
  const auto list = message.GetReflection()->GetRepeatedFieldRef<T>(message, &field);
  return {list.begin(), list.end()};
}

// Reads by reflection, so that a new distribution needs no change here.
absl::StatusOr<DistributionSource> ReadDistribution(const v1::Distribution& distribution) {
  const pb::Descriptor& kinds = *v1::Distribution::descriptor();
  const pb::FieldDescriptor* kind = kinds.FindFieldByNumber(distribution.kind_case());
  if (kind == nullptr) {
    return absl::InvalidArgumentError(
        "source.distribution is missing: it must be a field of variate.v1.Distribution, such as "
        "normal");
  }
  const pb::Message& parameters = v1::Distribution::GetReflection()->GetMessage(distribution, kind);
  DistributionSource source;
  source.name = kind->name();
  for (int i = 0; i < kind->message_type()->field_count(); ++i) {
    const pb::FieldDescriptor& field = *kind->message_type()->field(i);
    if (field.is_repeated()) {
      std::vector<double> list = field.cpp_type() == pb::FieldDescriptor::CPPTYPE_DOUBLE
                                     ? ReadList<double>(parameters, field)
                                     : ReadList<int64_t>(parameters, field);
      if (list.empty()) continue;
      source.lists.emplace(field.name(), std::make_shared<std::vector<double>>(std::move(list)));
    } else if (field.has_default_value() ||
               parameters.GetReflection()->HasField(parameters, &field)) {
      ABSL_ASSIGN_OR_RETURN(const Argument argument, ReadArgument(parameters, field));
      source.arguments.emplace(absl::StripPrefix(field.name(), "unsigned_"), argument);
    }
  }
  return source;
}

}  // namespace

absl::StatusOr<DistributionSource> ReadSource(const v1::Source& source, Engine engine) {
  ABSL_RETURN_IF_ERROR(RefuseUnknownFields(source));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ReadDtype(source.dtype()));
  ABSL_ASSIGN_OR_RETURN(DistributionSource read, ReadDistribution(source.distribution()));
  read.dtype = dtype;
  read.feed = ReadFeed(source, engine);
  return read;
}

bool IsPlain(const v1::Source& source) {
  const v1::Distribution& kind = source.distribution();
  return IsBuiltIn(source) && !source.has_dimensions() && !kind.choice().has_size() &&
         !kind.has_permutation() && !kind.has_dirichlet() && !kind.has_multinomial() &&
         !kind.has_multivariate_hypergeometric() && !kind.has_multivariate_normal();
}

std::string_view KindOf(const v1::Source& source) {
  if (source.has_program() || source.has_array()) return source.has_program() ? "program" : "array";
  const pb::FieldDescriptor* kind =
      v1::Distribution::descriptor()->FindFieldByNumber(source.distribution().kind_case());
  return kind != nullptr ? kind->name() : "";
}

Feed ReadFeed(const v1::Source& source, Engine engine) {
  return {engine, source.inversion(),
          source.has_dimensions() ? std::optional(source.dimensions()) : std::nullopt};
}

absl::Status CheckEngine(const v1::Source& source, Engine engine) {
  ABSL_ASSIGN_OR_RETURN(DistributionSource read, ReadSource(source, engine));
  // Whether weights can be inverted does not depend on them.
  if (read.name == "categorical") read.lists["p"] = std::make_shared<std::vector<double>>(1, 1.0);
  return PrepareDistribution(read, /*builds=*/false).status();
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanValues(PlanCache& cache, const v1::Source& source,
                                                       Engine engine, Effort effort) {
  const auto translate = [&]() -> absl::StatusOr<Job> {
    ABSL_ASSIGN_OR_RETURN(DistributionSource read, ReadSource(source, engine));
    return Job{std::move(read), ValuesSink{}};
  };
  return cache.Get(absl::StrCat("values ", engine, source.SerializeAsString()), translate, effort);
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanReduction(PlanCache& cache,
                                                          const v1::ReduceRequest& request,
                                                          Engine engine, Effort effort) {
  const v1::ReduceRequest job = WithoutRange(request);
  const auto translate = [&]() -> absl::StatusOr<Job> {
    ABSL_ASSIGN_OR_RETURN(DistributionSource source, ReadSource(job.source(), engine));
    ABSL_ASSIGN_OR_RETURN(StatisticsSink sink, ReadSink(job));
    return Job{std::move(source), std::move(sink)};
  };
  return cache.Get(absl::StrCat("statistics ", engine, job.SerializeAsString()), translate, effort);
}

}  // namespace variate::server
