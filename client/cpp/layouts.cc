#include "client/cpp/layouts.h"

#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cpp/wire.h"
#include "variate/v1/samples.pb.h"

namespace variate::client {
namespace {

constexpr size_t kMaxKnownSourceBytes = size_t{64} << 10;

// Such as "float32 genome[16], int64 count".
std::string Describe(std::span<const Field> fields) {
  return absl::StrJoin(fields, ", ", [](std::string* text, const Field& field) {
    absl::StrAppend(text, NameOf(field.dtype), field.name.empty() ? "" : " ", field.name);
    for (const uint64_t size : field.shape) absl::StrAppend(text, "[", size, "]");
  });
}

// An empty draw reports them.
absl::StatusOr<std::vector<Field>> AskForFields(Session& session, const Source& source,
                                                std::optional<Dtype> dtype,
                                                const CallOptions& options) {
  v1::SampleRequest request;
  *request.mutable_source() = ToMessage(source, dtype);
  // Only a Sobol engine takes dimensions.
  const Engine engine =
      source.message().has_dimensions() ? Engine::kScrambledSobol : Engine::kPhilox;
  *request.mutable_origin() =
      FromAddress(Address{.engine = engine, .offset = source.message().row_origin()});
  v1::SampleResponse response;
  ABSL_RETURN_IF_ERROR(session.Ask(request, response, options));
  if (response.fields().empty()) response.add_fields()->set_dtype(response.dtype());
  std::vector<Field> fields;
  for (const v1::Field& field : response.fields()) {
    ABSL_ASSIGN_OR_RETURN(const Dtype dtype, FromMessage(field.dtype()));
    fields.push_back({field.name(), dtype, {field.shape().begin(), field.shape().end()}});
  }
  if (BytesOf(fields) == 0) return absl::DataLossError("the server described an empty sample");
  return fields;
}

// `shaping` is as much of the source as decides its fields.
absl::StatusOr<std::vector<Field>> AskOnce(Session& session, const Source& source,
                                           std::optional<Dtype> dtype, const v1::Source& shaping,
                                           const CallOptions& options) {
  // A lock that another thread held at a fork is never released in the child.
  ABSL_RETURN_IF_ERROR(session.CheckProcess());
  std::string key = shaping.SerializeAsString();
  if (std::optional<std::vector<Field>> known = session.known_fields().Find(key)) return *known;
  ABSL_ASSIGN_OR_RETURN(std::vector<Field> fields, AskForFields(session, source, dtype, options));
  session.known_fields().Add(std::move(key), fields);
  return fields;
}

}  // namespace

absl::StatusOr<std::vector<Field>> FieldsOf(Session& session, const Source& source,
                                            std::optional<Dtype> dtype,
                                            const CallOptions& options) {
  ABSL_RETURN_IF_ERROR(source.status());
  if (!source.message().has_program()) {
    if (dtype && (IsPlain(source.message()) || source.message().has_array())) {
      return std::vector<Field>{{"", *dtype}};
    }
    // A stored array can change its shape.
    if (source.message().has_array() || !source.message().arrays().empty() ||
        source.bytes().size() > kMaxKnownSourceBytes) {
      return AskForFields(session, source, dtype, options);
    }
    return AskOnce(session, source, dtype, ToMessage(source, dtype), options);
  }
  // Parameters and inputs cannot change the outputs.
  v1::Source shaping;
  shaping.mutable_program()->set_text(source.message().program().text());
  *shaping.mutable_program()->mutable_outputs() = source.message().program().outputs();
  ABSL_ASSIGN_OR_RETURN(std::vector<Field> fields, AskOnce(session, source, {}, shaping, options));
  if (dtype && CommonDtype(fields) != dtype) {
    return absl::InvalidArgumentError(absl::StrCat(
        "dtype ", NameOf(*dtype), " is not allowed: the program gives ", Describe(fields)));
  }
  return fields;
}

absl::StatusOr<uint64_t> SamplesThatFill(const Destination& values, std::span<const Field> fields) {
  const size_t bytes = BytesOf(fields);
  if (values.record_bytes != 0 && values.record_bytes != bytes) {
    return absl::InvalidArgumentError(absl::StrCat("a record of ", values.record_bytes,
                                                   " bytes is not allowed: a sample has ", bytes,
                                                   " (", Describe(fields), ", without padding)"));
  }
  if (values.bytes() % bytes != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "room for ", values.count, " numbers is not allowed: it must be a multiple of ",
        NumbersOf(fields), " (", Describe(fields), ")"));
  }
  return values.bytes() / bytes;
}

Range RangeOf(std::vector<Field> fields, uint64_t count) {
  const Dtype dtype = fields.front().dtype;
  if (fields.front().name.empty() && fields.front().shape.empty()) fields.clear();
  return {.address = {}, .count = count, .dtype = dtype, .fields = std::move(fields)};
}

}  // namespace variate::client
