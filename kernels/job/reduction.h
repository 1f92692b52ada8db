// Cuts a reduction into parts and puts their results together.
#ifndef VARIATE_KERNELS_JOB_REDUCTION_H_
#define VARIATE_KERNELS_JOB_REDUCTION_H_

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "kernels/job/summary_tree.h"

namespace variate {

inline constexpr uint64_t kMaxReductionSamples = uint64_t{1} << 62;

struct HistogramResult {
  std::vector<double> edges;
  std::vector<uint64_t> counts;
  uint64_t below = 0;
  uint64_t above = 0;
  uint64_t nan = 0;
};

struct ReductionResult {
  // In the order of the sink's statistics. The sum and extremes of integers are exact.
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

  // `plan` has a `StatisticsSink` and outlives the reduction. Refuses too many samples, and the
  // extremes of none.
  static absl::StatusOr<Reduction> Create(const Plan& plan, uint64_t count);

  // The next part to run as one slice: at most `max_count` samples, or one tile if that is more.
  // Several parts may be running at once. Absent when all have been handed out.
  std::optional<Part> NextPart(uint64_t max_count);

  void Add(Part part, const Partial& partial);

  uint64_t completed() const { return completed_; }
  bool done() const { return completed_ == count_; }

  // One for each column. Requires `done()`.
  std::vector<ReductionResult> Finish() const;

 private:
  Reduction(const Plan& plan, uint64_t count)
      : plan_(&plan), count_(count), trees_(plan.columns()) {}

  ReductionResult FinishColumn(size_t column, Dtype dtype) const;

  const Plan* plan_;
  uint64_t count_;
  uint64_t handed_out_ = 0;
  uint64_t completed_ = 0;
  std::vector<SummaryTree> trees_;
  std::vector<uint64_t> counts_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_REDUCTION_H_
