// Percentiles of any number of durations, in constant memory.
#ifndef VARIATE_CLIENT_CLI_LATENCY_HISTOGRAM_H_
#define VARIATE_CLIENT_CLI_LATENCY_HISTOGRAM_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace variate::cli {

// The buckets grow geometrically from 1 ns to over an hour, so a percentile is right to 0.3%.
class LatencyHistogram {
 public:
  void Add(std::chrono::nanoseconds latency) {
    const double octaves = std::log2(std::max<double>(static_cast<double>(latency.count()), 1));
    ++counts_[std::min<size_t>(std::lround(octaves * kPerOctave), counts_.size() - 1)];
    ++total_;
  }

  void Merge(const LatencyHistogram& other) {
    for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
    total_ += other.total_;
  }

  uint64_t count() const { return total_; }

  // The least latency that `fraction` of those added do not exceed, in seconds.
  double Quantile(double fraction) const {
    const auto rank = static_cast<uint64_t>(std::ceil(fraction * static_cast<double>(total_)));
    size_t bucket = 0;
    for (uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++bucket];
    return std::exp2(static_cast<double>(bucket) / kPerOctave) * 1e-9;
  }

 private:
  static constexpr size_t kPerOctave = 128;

  std::array<uint64_t, 42 * kPerOctave> counts_ = {};
  uint64_t total_ = 0;
};

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_LATENCY_HISTOGRAM_H_
