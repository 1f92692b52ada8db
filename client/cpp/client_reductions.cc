// The client's reductions.
#include <cstring>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "client/cpp/layouts.h"
#include "client/cpp/reduce_call.h"
#include "client/cpp/session.h"
#include "client/cpp/split_reduction.h"
#include "client/cpp/wire.h"
#include "variate/client/client.h"

namespace variate::client {
namespace {

absl::StatusOr<v1::ReduceRequest> ToMessage(const Reduction& reduction) {
  // In the request, the last of each would silently win.
  if ((reduction.histogram && !reduction.edges.empty()) ||
      (reduction.transform && reduction.times) ||
      (reduction.axis != v1::AXIS_UNSPECIFIED) + !reduction.offsets.empty() +
              reduction.offsets_array.has_value() >
          1) {
    return absl::InvalidArgumentError(
        "a reduction takes only one kind of bins, one kind of segments, and a transform or a dot "
        "product");
  }
  v1::ReduceRequest request;
  for (const v1::Statistic statistic : reduction.statistics) request.add_statistics(statistic);
  if (reduction.histogram) {
    request.mutable_even_bins()->set_count(reduction.histogram->count);
    request.mutable_even_bins()->set_low(reduction.histogram->low);
    request.mutable_even_bins()->set_high(reduction.histogram->high);
  }
  for (const double edge : reduction.edges) request.mutable_bin_edges()->add_edges(edge);
  request.set_ddof(reduction.ddof);
  request.mutable_probabilities()->Assign(reduction.probabilities.begin(),
                                          reduction.probabilities.end());
  request.set_covariance(reduction.covariance);

  if (reduction.row_length) request.set_row_length(*reduction.row_length);
  if (reduction.axis != v1::AXIS_UNSPECIFIED) request.set_axis(reduction.axis);
  if (reduction.offsets_array)
    request.mutable_offsets()->mutable_stored()->set_name(*reduction.offsets_array);
  if (!reduction.offsets.empty()) {
    v1::InlineArray& given = *request.mutable_offsets()->mutable_given();
    given.set_dtype(v1::DTYPE_UINT64);
    given.set_values(std::string_view(reinterpret_cast<const char*>(reduction.offsets.data()),
                                      reduction.offsets.size() * sizeof(uint64_t)));
  }
  request.mutable_into()->Assign(reduction.into.begin(), reduction.into.end());

  if (reduction.transform) {
    v1::Transform& transform = *request.mutable_transform();
    transform.set_expression(*reduction.transform);
    for (const auto& [name, array] : reduction.arrays)
      (*transform.mutable_arrays())[name].set_name(array);
  }
  if (reduction.times) request.mutable_times()->set_name(*reduction.times);
  if (reduction.target_stderr) request.set_target_stderr(*reduction.target_stderr);
  if (reduction.scrambles) request.set_scrambles(*reduction.scrambles);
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

std::vector<double> Reduced::Series(size_t index) const {
  const std::string& bytes = segments.at(index).values();
  std::vector<double> numbers(bytes.size() / sizeof(double));
  VisitDtype(static_cast<Dtype>(segments[index].dtype()), [&]<typename T>(T value) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(&value, &bytes[i * sizeof(T)], sizeof(T));
      numbers[i] = static_cast<double>(value);
    }
  });
  return numbers;
}

absl::StatusOr<Reduced> Client::Reduce(const Source& given, const Origin& origin, uint64_t count,
                                       const Reduction& reduction, const CallOptions& options) {
  const Source source = Fitted(given, options);
  ABSL_RETURN_IF_ERROR(source.status());
  // The responses name the dtype, but not the fields of a program or of vectors.
  std::vector<Field> fields(1);
  if (source.message().has_program() ||
      (source.message().has_distribution() && !IsPlain(source.message()))) {
    ABSL_ASSIGN_OR_RETURN(fields, FieldsOf(*session_, source, reduction.dtype, options));
  }
  ABSL_ASSIGN_OR_RETURN(v1::ReduceRequest request, ToMessage(reduction));
  *request.mutable_source() = ToMessage(source, reduction.dtype);
  *request.mutable_origin() = origin;
  request.set_count(count);
  ABSL_ASSIGN_OR_RETURN(ReduceAnswer answer,
                        RunOnReplicas(*session_, request, fields, options, reduction.on_estimates));
  return std::move(answer.reduced);
}

absl::StatusOr<Array> Client::MultiplyMatrices(const MatrixProduct& product,
                                               const CallOptions& options) {
  v1::ReduceRequest request;
  request.mutable_source()->mutable_array()->set_name(product.left);
  request.mutable_matrix_product()->mutable_right()->set_name(product.right);
  request.mutable_matrix_product()->set_transpose_left(product.transpose_left);
  request.mutable_matrix_product()->set_transpose_right(product.transpose_right);
  request.add_into(product.into);
  ABSL_ASSIGN_OR_RETURN(const ReduceAnswer answer, RunReduction(*session_, std::move(request),
                                                                std::vector<Field>(1), options));
  return answer.reduced.arrays.front();
}

}  // namespace variate::client
