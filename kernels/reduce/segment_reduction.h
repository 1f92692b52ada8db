// Reduces many segments: those that fit a slice on the device, and longer ones one at a time.
#ifndef VARIATE_KERNELS_REDUCE_SEGMENT_REDUCTION_H_
#define VARIATE_KERNELS_REDUCE_SEGMENT_REDUCTION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/reduction.h"
#include "kernels/reduce/passes.h"
#include "kernels/reduce/range_reduction.h"
#include "kernels/reduce/sweep_plan.h"

namespace variate {

// One statistic, or the histogram, of one field, for all segments. Its numbers have 8 bytes.
struct Series {
  uint32_t field = 0;
  // Absent for the histogram.
  std::optional<Measure> measure;
  Dtype dtype = Dtype::kFloat64;
  std::vector<uint64_t> shape;
};

// Results that go to the host come in batches of about this many words.
inline constexpr uint64_t kBatchWords = uint64_t{1} << 18;

// The words of all series for one column of one segment.
uint64_t WordsPerResult(const StatisticsSink& sink);

// It must outlive the passes that it gives out, and the backend and the plan must outlive it. Not
// thread-safe.
class SegmentReduction {
 public:
  // The plan has segments. A slice is to hold about `turn_samples`.
  SegmentReduction(Backend& backend, const SweepPlan& plan, uint64_t turn_samples);

  const std::vector<Series>& series() const { return series_; }
  // Whether any segment is reduced alone, in parts.
  bool has_long_ones() const { return IsLong({.samples = segments_.longest()}); }
  uint64_t MostBatchWords() const;

  // Call it once. Each series goes to its target in the device's memory. Without targets, the
  // passes pause after each batch.
  Passes Run(RangeStart start, std::vector<uint64_t*> targets);

  // In a pause: the next words of each series.
  const std::vector<std::vector<uint64_t>>& batch() const { return batch_; }
  // The share of the work that is done, from 0 to 1.
  double progress() const;
  // At the end, if the sink asks for it.
  const std::vector<double>& covariance() const { return covariance_; }

 private:
  // Hands out the sweeps of a batch, and sets its long segments aside.
  class Cutter;

  Passes RunBatch(RangeStart start, Region batch);
  bool IsLong(const Region& region) const;
  absl::Status StoreLongOne(const Region& batch, const Region& segment);
  Errand ErrandFor(RangeStart start, const Region& batch, const Region& region, uint64_t ordinal);
  // The words of a series before a region.
  uint64_t PlaceOf(size_t series, const Region& region) const;
  uint64_t WordsOf(size_t series, const Region& region) const;
  void Keep(size_t series, const Region& batch, const Region& region,
            std::span<const uint64_t> words);
  void Count(const Region& region);

  Backend& backend_;
  const SweepPlan& plan_;
  const Segments& segments_;
  const uint64_t words_per_result_;
  // Segments above this length are *long*.
  uint64_t longest_;
  // Whether a sweep can take some of a segment's columns, and leave the others unread.
  bool cuts_columns_;
  std::vector<Series> series_;
  // The steps of each sweep, and for each the series that it makes.
  std::vector<Step> steps_;
  std::vector<std::vector<size_t>> series_of_steps_;

  std::vector<uint64_t*> targets_;
  std::vector<std::vector<uint64_t>> batch_;
  std::vector<double> covariance_;
  // In samples, with one more for each segment.
  double done_ = 0;
  double whole_ = 1;
  std::optional<RangeReduction> long_one_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SEGMENT_REDUCTION_H_
