// The part of planning and running sweeps that all backends share.
#ifndef VARIATE_KERNELS_REDUCE_SWEEP_PLAN_H_
#define VARIATE_KERNELS_REDUCE_SWEEP_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/job/recipe.h"
#include "kernels/reduce/passes.h"
#include "kernels/reduce/sweep.h"

namespace variate {

// The most memory that one sweep's values take.
inline constexpr size_t kMaxSweepBytes = size_t{128} << 20;

// Null unless the job's slices are sweeps.
const SweepInput* SweepInputOf(const Job& job);

// A job for which `SweepInputOf` holds. Its fields are those of the values that are reduced.
class SweepPlan : public Plan {
 public:
  // Rough times in nanoseconds, to size slices by.
  struct Costs {
    double per_value;
    // What the plan for the values assumes for each byte's way to the host.
    double per_byte_to_host;
    double per_sweep = 0;
  };

  // The size of a step's results.
  struct Extent {
    uint64_t columns = 0;
    size_t series = 1;
    // Of one series.
    uint64_t words = 0;
  };

  using Allocate = absl::FunctionRef<absl::StatusOr<std::unique_ptr<Buffer>>(size_t bytes)>;
  using Launch = absl::FunctionRef<absl::Status(const Slice&)>;

  const StatisticsSink& sink() const { return std::get<StatisticsSink>(job().sink); }
  const SweepInput& input() const { return *sink().sweeps; }
  // Those of the sink's statistics that are not by rank.
  const std::vector<Statistic>& plain_statistics() const { return plain_statistics_; }
  Coordinates coordinates() const;
  // The bytes that a sample takes in a sweep's memory: none unless it has to be made.
  size_t made_bytes() const;
  // What `Fetch` allocates for a region.
  size_t BytesOf(const Region& region) const;
  // The most samples of a sweep whose results have so many columns.
  uint64_t MostSamples(uint64_t columns) const;

  // `ordinal` rises from each of a pass's errands to the next.
  Errand ErrandFor(Sweep sweep, uint64_t ordinal, std::function<void(const Sweep&)> take) const;

  Extent ExtentOf(const Step& step, const Region& region) const;

  // Brings the values of a slice into memory, and returns one operand for each field. There are
  // none if a program needs more time, or has failed: see the slice's `progress`.
  absl::StatusOr<std::vector<Operand>> Fetch(const Slice& slice, Allocate allocate,
                                             Launch launch) const;

  // `table` is the step's, and `series` where its results go, both in the device's memory.
  SweepWork WorkFor(const Region& region, const Step& step, std::span<const Operand> operands,
                    const void* table, std::span<uint64_t* const> series) const;

  // The fault for a sum of integers that `Evaluate` cannot give.
  static absl::Status Overflow();

 protected:
  struct Checked {
    Facts facts;
    // For each field.
    std::vector<SinkRecipe> sinks;
  };

  static absl::StatusOr<Checked> Check(const Job& job, Costs costs);
  explicit SweepPlan(Checked checked);

  const std::vector<SinkRecipe>& sinks() const { return sinks_; }

 private:
  std::vector<SinkRecipe> sinks_;
  std::vector<Statistic> plain_statistics_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_SWEEP_PLAN_H_
