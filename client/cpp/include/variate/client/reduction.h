// What a reduction computes, and what it found. docs/reductions.md is their guide.
#ifndef VARIATE_CLIENT_REDUCTION_H_
#define VARIATE_CLIENT_REDUCTION_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "variate/client/array.h"
#include "variate/client/range.h"
#include "variate/client/source.h"
#include "variate/v1/reductions.pb.h"

namespace variate::client {

// It needs a statistic, a histogram or the covariance. reductions.proto describes each member.
struct Reduction {
  struct Bins {
    uint32_t count = 0;
    double low = 0;
    double high = 0;
  };

  std::vector<v1::Statistic> statistics = {};
  std::optional<Bins> histogram = {};
  // Default: the source's.
  std::optional<Dtype> dtype = {};
  // In place of `histogram`.
  std::vector<double> edges = {};
  uint32_t ddof = 0;
  std::vector<double> probabilities = {};
  bool covariance = false;

  std::optional<uint64_t> row_length = {};
  // At most one of these three cuts the range into segments.
  v1::Axis axis = v1::AXIS_UNSPECIFIED;
  std::vector<uint64_t> offsets = {};
  std::optional<std::string> offsets_array = {};
  std::vector<std::string> into = {};

  std::optional<std::string> transform = {};
  // The name on the server of each array that the transform names.
  std::map<std::string, std::string> arrays = {};
  // In place of a transform: the other array of a dot product.
  std::optional<std::string> times = {};

  std::optional<double> target_stderr = {};
  std::optional<uint32_t> scrambles = {};
  // Gets the running estimates of a long reduction, one call at a time, on any thread.
  std::function<void(std::span<const v1::ReduceResult>)> on_estimates = {};
};

// The source of a reduction whose transform needs no values.
inline Source NoValues() { return Source(v1::Source()); }

struct Reduced {
  // The statistic as a double, or NaN if it was not asked for. `result` holds integers exactly. For
  // a quantile or a tail mean it is that of the first probability.
  double operator[](v1::Statistic statistic) const;
  // The same for one of a program's columns, such as "payoff" or "path[3]".
  double Of(std::string_view column, v1::Statistic statistic) const;
  // The numbers of `segments[index]` as doubles.
  std::vector<double> Series(size_t index = 0) const;

  // Its count is that of the samples that the results cover.
  Range range;
  // Of a sample's first number.
  v1::ReduceResult result;
  // Of each of a sample's numbers, in order.
  std::vector<v1::ReduceResult> columns = {};
  // In row-major order.
  std::vector<double> covariance = {};

  // With segments, these take the place of `result` and `columns`. Each series is whole.
  std::vector<v1::SegmentValues> segments = {};
  std::vector<double> edges = {};
  // The new versions of `into`.
  std::vector<Array> arrays = {};
};

// The product of two arrays on the server, in float32 or float64.
struct MatrixProduct {
  std::string left;
  std::string right;
  // The array that takes the result.
  std::string into;
  bool transpose_left = false;
  bool transpose_right = false;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_REDUCTION_H_
