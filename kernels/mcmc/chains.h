// A run's chains on the device.
#ifndef VARIATE_KERNELS_MCMC_CHAINS_H_
#define VARIATE_KERNELS_MCMC_CHAINS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/bound_model.h"
#include "kernels/mcmc/posterior.h"
#include "kernels/mcmc/target.h"

namespace variate::mcmc {

// Beyond this, a dense mass matrix costs more than most models, and its estimate is poor.
inline constexpr uint32_t kMaxDenseDimensions = 128;

// What each chain keeps beside its position.
enum Note {
  kDensity,
  kPace,  // Its own multiple of the step, which `Motion::clears` sets to 1.
  // Since the last `Motion::clears`: the sum of its chances of acceptance, and its trajectories
  // that diverged, or ended where the density is not finite.
  kChances,
  kDivergences,
  kWalls,
  // Of the trajectory that is under way.
  kOwnStep,
  kEnergy,
  kDiverged,
  kNotes,
};

// A copy of some chains, a row for each. The ensemble has no gradients.
struct Population {
  size_t size() const { return notes.size() / kNotes; }
  double Of(size_t chain, Note note) const { return notes[chain * kNotes + note]; }
  double Sum(Note note) const;

  std::vector<double> positions;
  std::vector<double> gradients;
  std::vector<double> notes;
};

struct Motion {
  // The evaluations of the model for each proposal.
  uint32_t length = 1;
  double step = 0;
  // Whether each chain adapts its own pace, which leaves no distribution invariant.
  bool explores = false;
  bool clears = true;
};

class Chains {
 public:
  struct Shape {
    Sampler sampler = Sampler::kHamiltonian;
    uint32_t chains = 0;
    // The draws that each chain keeps in one batch.
    uint32_t batch = 1;
    // The batches that `history` holds.
    uint32_t slots = 1;
  };

  // Takes the memory. `density` has a gradient unless the sampler is the ensemble.
  static absl::StatusOr<Chains> Create(Runner& runner, const BoundModel& model,
                                       program::Work density, Shape shape);
  // Compiles for the device. It may run beside another's `Prepare`.
  absl::Status Prepare(const BoundModel& model);
  // The chains then have no finite density.
  absl::Status Start(const Address& address);

  const Shape& shape() const { return shape_; }
  uint32_t dimensions() const { return dimensions_; }
  bool is_dense() const { return is_dense_; }
  uint64_t proposals() const { return proposals_; }
  // Whether an unknown with bounds is so large there that what is added to it loses most digits.
  bool IsRemote(std::span<const double> position) const;

  // A row for each draw, by slot, chain and place in the batch.
  const Array& history() const { return history_; }
  // Hands out offsets that nothing else in the run uses.
  Address Take(uint64_t count);

  // As `Metric::root`.
  absl::Status SetRoot(std::span<const double> root);
  absl::StatusOr<Population> Read(uint32_t chains);
  // Only the notes, of all chains.
  absl::StatusOr<Population> ReadNotes();
  absl::Status Write(const Population& all);

  // Makes so many proposals with each chain, and keeps none.
  absl::Status Move(const Motion& motion, uint64_t proposals);
  // Makes a batch, for one slot of the history.
  absl::Status Keep(const Motion& motion, uint32_t thin, uint32_t slot);

 private:
  Chains(Runner& runner, Shape shape, Target target)
      : runner_(&runner), shape_(shape), target_(std::move(target)) {}

  int parts() const { return shape_.sampler == Sampler::kEnsemble ? 2 : 1; }
  absl::Status Advance(const Motion& motion, uint64_t proposals, uint32_t thin, uint64_t stint,
                       const Array* kept);
  // One run of each chain. `kept`, if any, takes the place of that output.
  absl::Status Launch(std::span<const double> controls, const Array* kept);
  absl::StatusOr<std::vector<double>> Read(const std::string& name, uint32_t chains);

  Runner* runner_;
  Shape shape_;
  Target target_;
  uint32_t dimensions_ = 0;
  bool is_dense_ = false;
  // For each number of a position, where it becomes remote.
  std::vector<double> horizon_;
  // The most evaluations in one launch.
  uint64_t stint_ = 1;
  std::shared_ptr<const program::Program> program_;

  Array control_;
  // What it holds.
  std::vector<double> controls_;
  Array root_;
  Array history_;
  // A launch reads one side and writes the other, so that running it twice does no harm.
  std::array<Arrays, 2> state_;
  // By the side that is read, and the part of the chains that moves.
  std::shared_ptr<const Plan> plans_[2][2];
  int side_ = 0;
  Address next_;
  uint64_t proposals_ = 0;
};

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_CHAINS_H_
