// Cuts one pass of a reduction into parts and puts their results together.
#ifndef VARIATE_KERNELS_JOB_REDUCTION_H_
#define VARIATE_KERNELS_JOB_REDUCTION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "kernels/job/summary_tree.h"
#include "variate/reducers/state.h"

namespace variate {

inline constexpr uint64_t kMaxReductionSamples = uint64_t{1} << 62;

// A statistic, with its probability if it is by rank.
struct Measure {
  Statistic statistic = Statistic::kSum;
  std::optional<double> probability = {};
};

std::vector<Measure> MeasuresOf(const StatisticsSink& sink);
std::vector<Dtype> DtypesOfColumns(const Plan& plan);

// Refuses too many samples, and the extremes of none.
absl::Status CheckCount(const StatisticsSink& sink, uint64_t count);

struct HistogramResult {
  std::vector<double> edges;
  std::vector<uint64_t> counts;
  uint64_t below = 0;
  uint64_t above = 0;
  uint64_t nan = 0;
};

struct ReductionResult {
  // In the order of `MeasuresOf`. Indices, counts, and the sum and extremes of integers are exact.
  std::vector<std::variant<double, absl::int128>> statistics;
  std::optional<HistogramResult> histogram;
};

// Every part is a whole subtree of one fixed tree, so the result has the same bits whatever the
// sizes of the parts and the order in which they finish. Not thread-safe.
class Reduction {
 public:
  struct Part {
    uint64_t start = 0;  // Counted from the reduction's first sample.
    uint64_t count = 0;
  };

  // For the sink's statistics and histogram, after `CheckCount`. `plan` has a `StatisticsSink` and
  // outlives the reduction.
  static absl::StatusOr<Reduction> Create(const Plan& plan, uint64_t count);
  // For any pass, whose parts have so many states and counts.
  Reduction(const Plan& plan, uint64_t count, size_t states, size_t counts)
      : plan_(&plan), count_(count), trees_(states), counts_(counts) {}

  // The next part to run as one slice: at most `max_count` samples, or one tile if that is more.
  // Several parts may be running at once. Absent when all have been handed out. No part crosses
  // `end`, which must be the end of a subtree that holds the next sample.
  std::optional<Part> NextPart(uint64_t max_count, uint64_t end = kMaxReductionSamples);

  void Add(Part part, const Partial& partial);
  // Either list may be empty.
  void Add(Part part, std::span<const State> states, std::span<const uint64_t> counts);

  uint64_t completed() const { return completed_; }
  bool done() const { return completed_ == count_; }

  // These three cover the parts that have been added.
  std::vector<State> States() const;
  const std::vector<uint64_t>& counts() const { return counts_; }
  // One for each column. Statistics by rank are NaN.
  std::vector<ReductionResult> Finish(bool with_histograms = true) const;

 private:
  const Plan* plan_;
  uint64_t count_;
  uint64_t handed_out_ = 0;
  uint64_t completed_ = 0;
  std::vector<Tree<State>> trees_;
  std::vector<uint64_t> counts_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_REDUCTION_H_
