// Reduces one segment of any length, in as many passes as its statistics take.
#ifndef VARIATE_KERNELS_REDUCE_RANGE_REDUCTION_H_
#define VARIATE_KERNELS_REDUCE_RANGE_REDUCTION_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/job/reduction.h"
#include "kernels/reduce/passes.h"
#include "kernels/reduce/rank_search.h"
#include "kernels/reduce/sweep_plan.h"

namespace variate {

// It must outlive the passes that it gives out, and its plan must outlive it. Not thread-safe.
class RangeReduction {
 public:
  struct Options {
    // Stops once every column's standard error is above 0 and at most this.
    std::optional<double> target_stderr = {};
    // Reduces the range at so many children of the address, and then their means.
    std::optional<uint32_t> scrambles = {};
  };

  // `plan` has a `StatisticsSink`, and `segment` is a whole one that `CheckCount` allows.
  RangeReduction(const Plan& plan, Region segment, Options options);

  // Call it once.
  Passes Run(RangeStart start);
  // Takes the results from the states of parts, in place of `Run`.
  void Adopt(Reduction merged);

  // Rises to the samples that the results cover.
  uint64_t completed() const;
  // For each column, with only the statistics that one pass gives. Empty before the first slice.
  std::vector<ReductionResult> Estimates() const;

  // After the last pass.
  const std::vector<ReductionResult>& results() const { return results_; }
  const std::vector<double>& covariance() const { return covariance_; }
  const Reduction& first_pass() const { return *first_pass_; }

 private:
  using Take = std::function<void(Reduction::Part, const Sweep&)>;

  Passes FirstPass(RangeStart start);
  Passes Scrambles(RangeStart start);
  Passes Covariance(RangeStart start);
  Passes Quantiles(RangeStart start);
  // Narrows the searches' windows by the quantiles of the first samples.
  Passes Pilot(RangeStart start, std::vector<RankSearch>& searches);
  Passes Search(RangeStart start, std::vector<RankSearch>& searches, uint64_t count);
  // Replaces each tail's quantile in the results by its mean.
  Passes TailMeans(RangeStart start);

  // A pass over the parts that `reduction` hands out, up to `end`.
  Pass Fused(RangeStart start, Reduction& reduction, uint64_t end);
  Pass Sweeps(RangeStart start, Reduction& reduction, uint64_t end, std::vector<Step> steps,
              const Take& take);
  // Adds the states of a sweep's steps, in order, and its counts.
  static Take Into(Reduction& reduction);
  bool ReachedTarget() const;

  const Plan& plan_;
  const StatisticsSink& sink_;
  const Options options_;
  Region segment_;

  std::optional<Reduction> first_pass_;
  std::vector<ReductionResult> results_;
  std::vector<double> covariance_;
  // In all passes.
  double swept_ = 0;
  bool done_ = false;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_RANGE_REDUCTION_H_
