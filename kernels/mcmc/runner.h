// How MCMC gets its work done on a device that others share.
#ifndef VARIATE_KERNELS_MCMC_RUNNER_H_
#define VARIATE_KERNELS_MCMC_RUNNER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "kernels/job/reduction.h"

namespace variate::mcmc {

// Consecutive samples of one plan. There is at least one.
struct Runs {
  std::shared_ptr<const Plan> plan;
  Address address;
  uint64_t count = 0;
  uint64_t first_row = 0;
};

// Each call returns when its work is done, or with CANCELLED. One thread calls at a time.
class Runner {
 public:
  virtual ~Runner() = default;

  // For preparing plans and writing arrays.
  virtual Backend& backend() = 0;
  virtual uint32_t step_budget() const = 0;
  virtual absl::StatusOr<Array> Allocate(Dtype dtype, std::vector<uint64_t> shape) = 0;

  // Writes each field to the runs' rows of its array.
  virtual absl::Status Fill(const Runs& runs, std::vector<Array> arrays) = 0;
  virtual absl::Status Read(const Runs& runs, std::span<std::byte> to) = 0;
  virtual absl::StatusOr<std::vector<ReductionResult>> Reduce(const Runs& runs) = 0;

  // Tells what share of the run is done.
  virtual absl::Status Report(double progress) = 0;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_RUNNER_H_
