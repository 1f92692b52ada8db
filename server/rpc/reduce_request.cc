#include "server/rpc/reduce_request.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <set>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr int kMaxStatistics = 64;
// With 32 outputs, their descriptions still fit a response.
constexpr int kMaxMeasures = 256;
constexpr uint32_t kMaxScrambles = 1 << 16;

struct Feature {
  std::string_view name;
  bool given;
};

absl::Status Exclude(Feature one, std::initializer_list<Feature> others) {
  for (const Feature& other : others) {
    if (!one.given || !other.given) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(one.name, " is not allowed together with ", other.name));
  }
  return absl::OkStatus();
}

bool Asks(const v1::ReduceRequest& request, v1::Statistic statistic) {
  return std::ranges::count(request.statistics(), statistic) > 0;
}

absl::Status CheckStops(const v1::ReduceRequest& request) {
  if (request.has_target_stderr()) {
    const double target = request.target_stderr();
    if (!(target > 0 && std::isfinite(target)))
      return NotAllowed("target_stderr", absl::StrCat(target), "be finite and above 0");
    if (!Asks(request, v1::STATISTIC_STDERR))
      return NotAllowed("target_stderr", absl::StrCat(target), "come with the statistic stderr");
  }
  if (!request.has_scrambles()) return absl::OkStatus();
  const std::string scrambles = absl::StrCat(request.scrambles());
  if (request.scrambles() < 2 || request.scrambles() > kMaxScrambles) {
    return NotAllowed("scrambles", scrambles, absl::StrCat("be 2 to ", kMaxScrambles));
  }
  if (request.count() == 0) return NotAllowed("count", "0", "be above 0 with scrambles");
  const auto is_of_means = [](int s) {
    return s == v1::STATISTIC_MEAN || s == v1::STATISTIC_STDERR;
  };
  if (std::ranges::all_of(request.statistics(), is_of_means)) return absl::OkStatus();
  return NotAllowed("scrambles", scrambles, "come with no statistics but mean and stderr");
}

}  // namespace

absl::Status CheckCombination(const v1::ReduceRequest& request) {
  if (!v1::Axis_IsValid(request.axis())) {
    return NotAllowed("axis", absl::StrCat(request.axis()), "be a value of variate.v1.Axis");
  }
  const auto by_rank = [](int s) { return s >= v1::STATISTIC_QUANTILE; };
  const Feature segments = {"segments", HasSegments(request)};
  const Feature ranks = {"quantiles or tail means",
                         std::ranges::any_of(request.statistics(), by_rank)};
  const Feature bins = {"a histogram", request.bins_case() != v1::ReduceRequest::BINS_NOT_SET};
  const Feature covariance = {"covariance", request.covariance()};
  const Feature transform = {"a transform or times",
                             request.has_transform() || request.has_times()};
  const Feature target = {"target_stderr", request.has_target_stderr()};
  const Feature scrambles = {"scrambles", request.has_scrambles()};
  const Feature split = {"partial or parts", request.partial() || !request.parts().empty()};
  const Feature into = {"into", !request.into().empty()};
  const Feature stream = {"a stream", request.origin().has_stream()};
  ABSL_RETURN_IF_ERROR(Exclude({"matrix_product", request.has_matrix_product()},
                               {{"statistics", !request.statistics().empty()},
                                bins,
                                covariance,
                                segments,
                                target,
                                scrambles,
                                split,
                                stream,
                                {"an offset", request.origin().address().offset() != 0}}));
  ABSL_RETURN_IF_ERROR(Exclude(split, {segments, ranks, covariance, transform, target, scrambles}));
  ABSL_RETURN_IF_ERROR(Exclude({"parts", !request.parts().empty()}, {stream}));
  ABSL_RETURN_IF_ERROR(Exclude(target, {segments, scrambles}));
  ABSL_RETURN_IF_ERROR(Exclude(scrambles, {segments, bins, covariance}));
  ABSL_RETURN_IF_ERROR(Exclude(
      covariance,
      {transform,
       into,
       {"segments other than columns", segments.given && request.axis() != v1::AXIS_COLUMNS}}));
  ABSL_RETURN_IF_ERROR(Exclude({"a program", request.source().has_program()}, {transform}));
  if (into.given && !segments.given && !request.has_matrix_product()) {
    return absl::InvalidArgumentError("into is not allowed without segments or matrix_product");
  }
  if (segments.given &&
      std::ssize(std::set(request.statistics().begin(), request.statistics().end())) <
          request.statistics_size()) {
    return absl::InvalidArgumentError(
        "a statistic that comes twice is not allowed together with segments");
  }
  return CheckStops(request);
}

absl::Status CheckIndependence(const v1::ReduceRequest& request, Engine engine) {
  if (request.has_scrambles()) {
    if (engine == Engine::kScrambledSobol) return absl::OkStatus();
    return NotAllowed("scrambles", absl::StrCat(request.scrambles()),
                      "be absent unless the engine is scrambled Sobol");
  }
  if (!IsSobol(engine) || !Asks(request, v1::STATISTIC_STDERR)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the standard error, and stopping at one, are not allowed on a Sobol engine, whose points "
      "are "
      "not independent: use scrambled Sobol, and give a number of scrambles");
}

v1::ReduceRequest WithoutRange(v1::ReduceRequest request) {
  request.clear_origin();
  request.clear_count();
  request.clear_request_id();
  request.clear_parts();
  return request;
}

absl::StatusOr<StatisticsSink> ReadSink(const v1::ReduceRequest& request) {
  if (request.statistics_size() > kMaxStatistics) {
    return NotAllowed("the number of statistics", absl::StrCat(request.statistics_size()),
                      absl::StrCat("be at most ", kMaxStatistics));
  }
  StatisticsSink sink;
  int64_t measures = 0;
  for (const int statistic : request.statistics()) {
    if (statistic == v1::STATISTIC_UNSPECIFIED || !v1::Statistic_IsValid(statistic)) {
      return NotAllowed("statistic", absl::StrCat(statistic),
                        "be a value of variate.v1.Statistic other than 0");
    }
    sink.statistics.push_back(static_cast<Statistic>(statistic));
    measures += IsByRank(sink.statistics.back()) ? request.probabilities_size() : 1;
  }
  if (measures > kMaxMeasures) {
    return NotAllowed("the number of statistics, each probability counted", absl::StrCat(measures),
                      absl::StrCat("be at most ", kMaxMeasures));
  }
  if (request.has_even_bins()) {
    const v1::EvenBins& bins = request.even_bins();
    sink.bins = {.count = bins.count(), .low = bins.low(), .high = bins.high()};
  } else if (request.has_bin_edges()) {
    sink.edges.emplace(request.bin_edges().edges().begin(), request.bin_edges().edges().end());
  }
  sink.ddof = request.ddof();
  sink.probabilities.assign(request.probabilities().begin(), request.probabilities().end());
  sink.covariance = request.covariance();
  return sink;
}

}  // namespace variate::server
