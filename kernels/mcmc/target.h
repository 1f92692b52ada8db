// A model's log density on the device, in the form that takes least time.
#ifndef VARIATE_KERNELS_MCMC_TARGET_H_
#define VARIATE_KERNELS_MCMC_TARGET_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/bound_model.h"

namespace variate::mcmc {

// Work that depends only on the data is done once, by `Start`. A costly gradient of few points is
// divided into *shards*, which `Evaluate` runs side by side.
class Target {
 public:
  // `density` is one of the model's programs.
  static absl::StatusOr<Target> Whole(Runner& runner, const BoundModel& model,
                                      program::Work density);
  // The same for the model's `gradient`, in shards if that is faster for so many points.
  static absl::StatusOr<Target> Sharded(Runner& runner, const BoundModel& model,
                                        program::Work gradient, uint32_t points);

  bool is_sharded() const { return shards_ > 1; }
  // Of a call to `model`.
  double steps() const { return density_.expected_steps; }

  // As `BoundModel::Link`. With shards, `model` ignores its point and gives what `Evaluate` found
  // for the run's row.
  absl::StatusOr<std::shared_ptr<const program::Program>> Link(const BoundModel& model,
                                                               std::string_view text) const;
  // What such a program reads beside its own inputs and the data.
  const Arrays& inputs() const { return inputs_; }

  // Compiles for the device. With shards, each array of `points` has a row for each point.
  absl::Status Prepare(const BoundModel& model, std::span<const Array> points = {});
  absl::Status Start() const;
  // Only with shards. `which` is a place in `points`.
  absl::Status Evaluate(int which) const;

 private:
  Target(Runner& runner, uint32_t points, uint32_t shards)
      : runner_(&runner), points_(points), shards_(shards) {}

  static absl::StatusOr<Target> Create(Target target, const BoundModel& model,
                                       program::Work density);

  Runner* runner_;
  uint32_t points_;
  uint32_t shards_;
  program::Program density_;
  Arrays inputs_;
  // Null without such work, or without shards.
  std::shared_ptr<const program::Program> data_work_;
  std::shared_ptr<const program::Program> shard_;
  std::shared_ptr<const Plan> data_plan_;
  std::vector<std::shared_ptr<const Plan>> shard_plans_;
  Array table_;
  Array shares_;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_TARGET_H_
