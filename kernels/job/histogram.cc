#include "kernels/job/histogram.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <optional>
#include <span>

namespace variate {
namespace {

// The lowest T that is at least `edge`, or with `strictly`, above it.
template <typename T>
std::optional<T> Threshold(double edge, bool strictly) {
  if constexpr (std::is_floating_point_v<T>) {
    if (strictly && edge == Format<double>::kInfinity) return std::nullopt;
    const auto nearest = static_cast<T>(edge);
    const bool reaches = strictly ? nearest > edge : nearest >= edge;
    return reaches ? nearest : std::nextafter(nearest, Format<T>::kInfinity);
  } else {
    const double bounded = std::clamp(edge, -0x1p65, 0x1p65);
    const absl::int128 lowest =
        strictly ? absl::int128(std::floor(bounded)) + 1 : absl::int128(std::ceil(bounded));
    if (lowest > std::numeric_limits<T>::max()) return std::nullopt;
    return static_cast<T>(std::max<absl::int128>(lowest, std::numeric_limits<T>::min()));
  }
}

template <typename T>
void SetThresholds(const std::vector<double>& edges, SinkRecipe& sink) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> thresholds = {Limits::has_infinity ? -Limits::infinity() : Limits::min()};
  for (const double& edge : edges) {
    const std::optional<T> threshold = Threshold<T>(edge, /*strictly=*/&edge == &edges.back());
    if (!threshold) break;
    thresholds.push_back(*threshold);
  }
  sink.binning.last_reachable = thresholds.size() - 1;
  const auto bytes = std::as_bytes(std::span(thresholds));
  sink.thresholds.assign(bytes.begin(), bytes.end());
}

absl::Status Check(const EvenBins& bins) {
  if (bins.count < 1 || bins.count > kMaxHistogramBins) {
    return absl::InvalidArgumentError(std::format(
        "histogram: count = {} is not allowed: it must be 1 to {}", bins.count, kMaxHistogramBins));
  }
  const double range = bins.high - bins.low;
  if (!(range > 0 && std::isfinite(range))) {
    return absl::InvalidArgumentError(std::format(
        "histogram: low = {} and high = {} are not allowed: high - low must be finite and above 0",
        bins.low, bins.high));
  }
  // With bins of at least 8 ulp, rounding cannot make `Binning` miss the nearest edge.
  const double narrowest = std::max({-bins.low, bins.high, 0x1p-960}) * 0x1p-49;
  if (range / bins.count < narrowest) {
    return absl::InvalidArgumentError(std::format(
        "histogram: {} bins from {} to {} are too narrow for float64 edges: each must span {}",
        bins.count, bins.low, bins.high, narrowest));
  }
  return absl::OkStatus();
}

absl::Status Check(const std::vector<double>& edges) {
  if (edges.size() < 2 || edges.size() > kMaxHistogramBins + 1) {
    return absl::InvalidArgumentError(
        std::format("histogram: {} edges are not allowed: there must be 2 to {}", edges.size(),
                    kMaxHistogramBins + 1));
  }
  const auto fall = std::ranges::adjacent_find(edges, [](double a, double b) { return !(a < b); });
  if (fall == edges.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      std::format("histogram: the edge {} is not allowed after {}: each must be above the last",
                  fall[1], *fall));
}

}  // namespace

uint32_t SlotsOf(const StatisticsSink& sink) {
  return sink.bins ? sink.bins->count + 3 : sink.edges ? sink.edges->size() + 2 : 0;
}

std::vector<double> Edges(const StatisticsSink& sink) {
  if (!sink.bins) return sink.edges.value_or(std::vector<double>());
  const auto [count, low, high] = *sink.bins;
  const double width = (high - low) / count;
  std::vector<double> edges(count + 1, high);
  for (uint32_t i = 0; i < count; ++i) edges[i] = Mul<double>(i, width) + low;
  return edges;
}

absl::Status PrepareHistogram(const StatisticsSink& sink, Dtype dtype, SinkRecipe& recipe) {
  if (!sink.bins && !sink.edges) return absl::OkStatus();
  if (absl::Status status = sink.bins ? Check(*sink.bins) : Check(*sink.edges); !status.ok())
    return status;
  recipe.binning.slots = SlotsOf(sink);
  if (sink.bins) {
    recipe.binning.low = sink.bins->low;
    recipe.binning.bins_per_unit = sink.bins->count / (sink.bins->high - sink.bins->low);
  }
  VisitDtype(dtype, [&]<typename T>(T) { SetThresholds<T>(Edges(sink), recipe); });
  return absl::OkStatus();
}

}  // namespace variate
