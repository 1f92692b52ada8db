// What one step of a sweep reads and writes, as plain data. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_REDUCE_SWEEP_WORK_H_
#define VARIATE_KERNELS_REDUCE_SWEEP_WORK_H_

#include "variate/reducers/binning.h"
#include "variate/reducers/state.h"
#include "variate/reducers/window.h"

namespace variate {

// A field's values are a matrix, with a row for each sample and a column for each of its numbers.
// Segments cut the samples, and each column of each segment has a *result*. A region is whole
// segments, or a subtree of one. It has all columns, unless it has one segment of one field.
struct Region {
  uint64_t first_segment = 0;
  uint64_t segments = 1;
  uint64_t first_sample = 0;
  uint64_t samples = 0;
  // The samples of the segment that come before the region.
  uint64_t first_place = 0;
  uint64_t first_column = 0;
  // Zero for all.
  uint64_t columns = 0;
};

// A ragged segment of more than a tile, and the tiles of all such segments before it.
struct Stretch {
  uint64_t segment = 0;
  uint64_t samples = 0;
  uint64_t first_tile = 0;
};

struct Operand {
  // Column 0 of the region's first sample. Null if a transform needs no values.
  const void* values = nullptr;
  uint64_t width = 1;
  // A `Dtype`.
  uint32_t dtype = 0;
};

// What a transform's `row` and `column` mean.
enum class Coordinates : uint32_t {
  kSegmentAndPlace,
  kSampleAndColumn,
  kByRowLength,
};

// The parameters of a transform's program, in order.
enum TransformParameter { kValueParameter, kRowParameter, kColumnParameter, kIndexParameter };
inline constexpr int kTransformParameters = 4;

// Longer segments find their quantiles by windows, in several passes.
inline constexpr uint64_t kMaxSelectedLength = 1 << 18;

struct SweepWork {
  // Where a segment of the region starts, counted from the region's start.
  VARIATE_INLINE uint64_t StartOf(uint64_t segment) const {
    return offsets ? offsets[region.first_segment + segment] - region.first_sample
                   : segment * length;
  }

  // Of the value at `place` in a segment of the region, which starts at `start`.
  VARIATE_INLINE void Locate(Coordinates coordinates, uint64_t segment, uint64_t start,
                             uint64_t place, uint64_t column,
                             uint64_t (&parameters)[kTransformParameters]) const {
    const uint64_t sample = region.first_sample + start + place;
    parameters[kIndexParameter] = sample;
    if (coordinates == Coordinates::kSegmentAndPlace) {
      parameters[kRowParameter] = region.first_segment + segment;
      parameters[kColumnParameter] = region.first_place + place;
    } else if (coordinates == Coordinates::kSampleAndColumn) {
      parameters[kRowParameter] = sample;
      parameters[kColumnParameter] = column;
      parameters[kIndexParameter] = sample * row_length + column;
    } else {
      parameters[kRowParameter] = sample / row_length;
      parameters[kColumnParameter] = sample % row_length;
    }
  }

  // Its `columns` are those of the step's results: the windows, or the pairs of a covariance.
  Region region;
  // Segments have this length, unless there are offsets.
  uint64_t length = 0;
  const uint64_t* offsets = nullptr;
  uint64_t row_length = 1;
  Operand operand;
  Operand other;

  uint32_t ddof = 0;
  double probability = 0;
  bool upper_tail = false;
  // One for each result.
  const double* tail_starts = nullptr;
  const Window* windows = nullptr;
  Binning binning;
  const void* thresholds = nullptr;

  // Where the results go: each statistic's under its number, or else counts or quantiles, or else
  // states.
  uint64_t* statistics[kStatisticsEnd] = {};
  uint64_t* words = nullptr;
  State* states = nullptr;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SWEEP_WORK_H_
