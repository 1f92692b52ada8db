#include "client/cli/exact_probability.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "variate/continuous.h"
#include "variate/discrete.h"

namespace variate::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Empty for a field that is absent and has no default.
std::vector<long double> NumbersOf(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<long double> numbers;
  if (field->is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      numbers.push_back(
          field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE
              ? reflection.GetRepeatedDouble(message, field, i)
              : static_cast<long double>(reflection.GetRepeatedInt64(message, field, i)));
    }
  } else if (reflection.HasField(message, field) || field->has_default_value()) {
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT64:
        return {static_cast<long double>(reflection.GetInt64(message, field))};
      case FieldDescriptor::CPPTYPE_UINT64:
        return {static_cast<long double>(reflection.GetUInt64(message, field))};
      case FieldDescriptor::CPPTYPE_BOOL:
        return {reflection.GetBool(message, field) ? 1.0L : 0.0L};
      default:
        return {reflection.GetDouble(message, field)};
    }
  }
  return numbers;
}

// A distribution of the header library holds its parameters in the API's order, as doubles.
template <typename Distribution>
Refusal CheckAs(std::span<const double> numbers) {
  std::array<double, sizeof(Distribution) / sizeof(double)> parameters = {};
  if (numbers.size() != parameters.size()) return {"each parameter without a default", "be given"};
  std::ranges::copy(numbers, parameters.begin());
  return std::bit_cast<Distribution>(parameters).Check();
}

}  // namespace

absl::Status CheckRanges(const v1::Distribution& distribution) {
  const std::map<std::string_view, Refusal (*)(std::span<const double>)> checks = {
      {"Beta", CheckAs<Beta<double>>},
      {"Chisquare", CheckAs<Chisquare<double>>},
      {"Erlang", CheckAs<Erlang<double>>},
      {"Exponential", CheckAs<Exponential<double>>},
      {"F", CheckAs<F<double>>},
      {"Gamma", CheckAs<Gamma<double>>},
      {"Gumbel", CheckAs<Gumbel<double>>},
      {"Laplace", CheckAs<Laplace<double>>},
      {"Logistic", CheckAs<Logistic<double>>},
      {"Lognormal", CheckAs<Lognormal<double>>},
      {"NoncentralChisquare", CheckAs<NoncentralChisquare<double>>},
      {"NoncentralF", CheckAs<NoncentralF<double>>},
      {"Normal", CheckAs<Normal<double>>},
      {"Pareto", CheckAs<Pareto<double>>},
      {"Power", CheckAs<Power<double>>},
      {"Rayleigh", CheckAs<Rayleigh<double>>},
      {"StandardGamma", CheckAs<StandardGamma<double>>},
      {"StandardT", CheckAs<StandardT<double>>},
      {"Triangular", CheckAs<Triangular<double>>},
      {"TruncatedNormal", CheckAs<TruncatedNormal<double>>},
      {"Uniform", CheckAs<Uniform<double>>},
      {"Vonmises", CheckAs<Vonmises<double>>},
      {"Wald", CheckAs<Wald<double>>},
      {"Weibull", CheckAs<Weibull<double>>},
      {"Bernoulli", CheckAs<Bernoulli<int64_t>>},
      {"Binomial", CheckAs<Binomial<int64_t>>},
      {"Geometric", CheckAs<Geometric<int64_t>>},
      {"Hypergeometric", CheckAs<Hypergeometric<int64_t>>},
      {"Logseries", CheckAs<Logseries<int64_t>>},
      {"NegativeBinomial", CheckAs<NegativeBinomial<int64_t>>},
      {"Poisson", CheckAs<Poisson<int64_t>>},
      {"Zipf", CheckAs<Zipf<int64_t>>},
  };
  const FieldDescriptor* kind =
      v1::Distribution::descriptor()->FindFieldByNumber(distribution.kind_case());
  if (kind == nullptr || !checks.contains(kind->message_type()->name())) return absl::OkStatus();
  const Message& message = v1::Distribution::GetReflection()->GetMessage(distribution, kind);
  std::vector<double> numbers;
  for (int i = 0; i < kind->message_type()->field_count(); ++i) {
    for (const long double number : NumbersOf(message, kind->message_type()->field(i))) {
      numbers.push_back(static_cast<double>(number));
    }
  }
  const Refusal refusal = checks.at(kind->message_type()->name())(numbers);
  if (!refusal) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(refusal.parameter, " must ", refusal.requirement));
}

exact::Below ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype) {
  exact::Below below;
  if (const FieldDescriptor* kind =
          v1::Distribution::descriptor()->FindFieldByNumber(distribution.kind_case())) {
    const Message& message = v1::Distribution::GetReflection()->GetMessage(distribution, kind);
    exact::Parameters parameters = {.dtype = dtype, .reaches_high = true};
    for (int i = 0; i < kind->message_type()->field_count(); ++i) {
      const FieldDescriptor* field = kind->message_type()->field(i);
      const std::vector<long double> numbers = NumbersOf(message, field);
      if (numbers.empty()) continue;
      parameters.lists[std::string(absl::StripPrefix(field->name(), "unsigned_"))] = numbers;
    }
    below = exact::ProbabilityBelow(kind->name(), parameters);
  }
  if (below) return exact::Rounded(below, dtype);
  return [](long double) { return std::numeric_limits<long double>::quiet_NaN(); };
}

}  // namespace variate::cli
