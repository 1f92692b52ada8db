// A slice of a reduction that is not fused with its source: the values of a region come into the
// device's memory, unless they are an array's, and steps go over them.
#ifndef VARIATE_KERNELS_REDUCE_SWEEP_H_
#define VARIATE_KERNELS_REDUCE_SWEEP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/backend.h"
#include "kernels/reduce/segments.h"
#include "kernels/reduce/sweep_work.h"
#include "kernels/reduce/transform.h"

namespace variate {

// What a `StatisticsSink` sweeps.
struct SweepInput {
  // With a `ValuesSink`. Null if the transform needs no values.
  std::shared_ptr<const Plan> values;
  // Absent for one segment, whose length the plan need not know.
  std::optional<Segments> segments = {};
  uint64_t row_length = 1;
  // A row of the source's samples is then one sample, with a number for each column.
  bool by_columns = false;
  std::optional<Transform> transform = {};
};

struct Step {
  enum Kind {
    // For whole segments.
    kStatistics,  // A series for each statistic that is not by rank.
    kQuantile,
    kTailMean,
    // For a subtree.
    kStates,
    kTailStates,   // `table` has the tail's start for each column.
    kCrossStates,  // For each column of the field, with each of the other field.
    kWindows,      // `table` has the windows.
    // For both.
    kHistogram,
  };

  Kind kind = kStates;
  uint32_t field = 0;
  uint32_t other_field = 0;
  double probability = 0;
  bool upper_tail = false;
  std::span<const std::byte> table = {};
  // Where each series goes in the device's memory. Without any, they come one after another in
  // `found`.
  std::vector<uint64_t*> targets = {};
  std::vector<uint64_t> found = {};
};

// Where a job's range starts.
struct RangeStart {
  Address address;
  // As in `Progress`.
  uint64_t first_row = 0;
};

struct Sweep {
  RangeStart start;
  Region region;
  std::vector<Step> steps;
  // OUT_OF_RANGE, if the transform failed or a sum did not fit.
  absl::Status fault = {};

  // The backend's own: the values so far.
  std::unique_ptr<Buffer> values = {};
  Progress progress = {};
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SWEEP_H_
