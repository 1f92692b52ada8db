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

}  // namespace

std::vector<double> Edges(const EvenBins& bins) {
  const double width = (bins.high - bins.low) / bins.count;
  std::vector<double> edges(bins.count + 1, bins.high);
  for (uint32_t i = 0; i < bins.count; ++i) edges[i] = Mul<double>(i, width) + bins.low;
  return edges;
}

absl::Status PrepareHistogram(const EvenBins& bins, Dtype dtype, SinkRecipe& sink) {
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
  sink.binning = {.low = bins.low, .bins_per_unit = bins.count / range, .slots = bins.count + 3};
  VisitDtype(dtype, [&]<typename T>(T) { SetThresholds<T>(Edges(bins), sink); });
  return absl::OkStatus();
}

}  // namespace variate
