// Turns each batch of kept positions into the model's quantities, and reduces them on the device.
#ifndef VARIATE_KERNELS_MCMC_DIGEST_H_
#define VARIATE_KERNELS_MCMC_DIGEST_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/chains.h"

namespace variate::mcmc {

// Over all of a model's unknowns and outputs.
inline constexpr size_t kMaxQuantities = 1024;

// All that is known of one number's draws.
struct Tally {
  std::string name;
  bool is_unknown = false;
  // Of the type in which the model works.
  double epsilon = 0;
  // Of all chains.
  uint64_t count = 0;
  double mean = 0;
  double variance = 0;
  Histogram histogram = {};
  // The first chains' draws, one chain after another.
  std::vector<double> monitored = {};
};

std::vector<Field> FieldsOf(const program::Program& quantities);

class Digest {
 public:
  static absl::StatusOr<Digest> Create(Runner& runner, const BoundModel& model);
  // Compiles for the device.
  absl::Status Prepare(const BoundModel& model, const Chains& chains);

  const std::vector<Field>& fields() const { return fields_; }
  size_t quantities() const { return blank_.size(); }

  // Starts again, with histograms that fit the first batch of the chains' history.
  absl::Status Begin(Chains& chains, uint32_t monitored_chains, uint32_t draws);
  // Takes so many batches of the history.
  absl::Status Add(Chains& chains, uint32_t slots);
  std::vector<Tally> Finish();

 private:
  explicit Digest(Runner& runner) : runner_(&runner) {}

  Runner* runner_;
  std::shared_ptr<const program::Program> program_;
  std::vector<Field> fields_;
  std::vector<Tally> blank_;
  std::shared_ptr<const Plan> values_;
  std::shared_ptr<const Plan> statistics_;
  // Each quantity's centre, and then the inverse of each one's reach. All share bins from -1 to 1.
  Array frame_array_;
  std::vector<double> frame_;

  // Until `Finish`, the moments are in the frame.
  std::vector<Tally> tallies_;
  uint32_t monitored_chains_ = 0;
  uint32_t draws_ = 0;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_DIGEST_H_
