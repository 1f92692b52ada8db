// What a request asks of a backend: a source and a sink. The range comes with each slice.
#ifndef VARIATE_KERNELS_JOB_JOB_H_
#define VARIATE_KERNELS_JOB_JOB_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/numeric/int128.h"
#include "variate/dtype.h"

namespace variate {

// An integer argument holds any int64 or uint64.
using Argument = std::variant<double, absl::int128, bool>;

// By NumPy's names. The caller fills in the defaults; an argument without one may be absent.
using Arguments = std::map<std::string, Argument, std::less<>>;

struct DistributionSource {
  std::string name;
  Arguments arguments;
  // Absent for the distribution's default.
  std::optional<Dtype> dtype;
};

// The values go to the memory that each slice names.
struct ValuesSink {};

// The numbers equal those of the API.
enum class Statistic : uint32_t { kSum = 1, kMean, kVariance, kMin, kMax };

inline constexpr uint32_t kMaxHistogramBins = 100'000;

struct EvenBins {
  uint32_t count = 0;
  double low = 0;
  double high = 0;
};

// The values are reduced and never stored.
struct StatisticsSink {
  std::vector<Statistic> statistics;
  std::optional<EvenBins> bins;
};

struct Job {
  DistributionSource source;
  std::variant<ValuesSink, StatisticsSink> sink;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_JOB_H_
