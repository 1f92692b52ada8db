#include "kernels/mcmc/chains.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/mcmc/moves.h"

namespace variate::mcmc {
namespace {

// A launch cannot be interrupted, so it gives a chain about so many steps, or one evaluation.
constexpr double kLaunchSteps = 1e6;
// Of a proposal, for each unknown.
constexpr double kMoveSteps = 100;
// Beyond this, a dense mass matrix costs more than most models, and its estimate is poor.
constexpr uint32_t kMaxDenseDimensions = 128;
// The ensemble's halves take turns this often while they still have to find their shape.
constexpr uint64_t kWarmingStint = 8;

// Each is in the order of its numbers: `Note`, and the controls that `Advance` writes.
constexpr std::string_view kNames[][9] = {
    {"kDensity", "kPace", "kChances", "kDivergences", "kWalls", "kOwnStep", "kEnergy", "kDiverged",
     "kNotes"},
    {"kEvaluations", "kDone", "kThin", "kLength", "kStep", "kExplores", "kClears", "kControls"}};
constexpr uint64_t kControls = 7;

absl::Status Nothing() { return absl::OkStatus(); }

}  // namespace

double Population::Sum(Note note) const {
  double sum = 0;
  for (size_t chain = 0; chain < size(); ++chain) sum += Of(chain, note);
  return sum;
}

absl::StatusOr<Chains> Chains::Create(Runner& runner, const BoundModel& model,
                                      const program::Program& density, Shape shape) {
  Chains chains(runner, shape);
  const uint32_t size = chains.dimensions_ = model.model().dimensions();
  const bool is_ensemble = shape.sampler == Sampler::kEnsemble;
  chains.is_dense_ = !is_ensemble && size <= kMaxDenseDimensions && shape.chains >= 4 * size;
  const double steps =
      density.expected_steps + size * (kMoveSteps + (chains.is_dense_ ? 20 * size : 0));
  chains.stint_ = static_cast<uint64_t>(std::max(kLaunchSteps / steps, 1.0));

  std::string text = absl::StrCat("const int K = ", shape.batch, ", kDense = ", +chains.is_dense_);
  for (const auto& names : kNames) {
    for (size_t i = 0; i < std::size(names) && !names[i].empty(); ++i) {
      absl::StrAppend(&text, ", ", names[i], " = ", i);
    }
  }
  absl::StrAppend(&text, ";", kChainState, is_ensemble ? kStretchMove : kHamiltonianMove);
  ABSL_ASSIGN_OR_RETURN(chains.program_, model.Link(text, density));

  ABSL_ASSIGN_OR_RETURN(chains.control_, runner.Allocate(Dtype::kFloat64, {kControls}));
  ABSL_ASSIGN_OR_RETURN(chains.root_,
                        runner.Allocate(model.dtype(), {size, chains.is_dense_ ? size : 1}));
  for (Arrays& side : chains.state_) {
    for (const program::Output& output : chains.program_->outputs) {
      ABSL_ASSIGN_OR_RETURN(side[output.name],
                            runner.Allocate(DtypeOf(output.type), {shape.chains, output.shape[0]}));
    }
  }
  return chains;
}

absl::Status Chains::Prepare(const BoundModel& model) {
  for (int side = 0; side < 2; ++side) {
    for (int part = 0; part < parts(); ++part) {
      Arrays inputs = {{"control", control_}};
      for (const auto& [name, array] : state_[side]) inputs["last_" + name] = array;
      if (shape_.sampler == Sampler::kEnsemble) {
        // The second half sees where the first has just gone.
        inputs["partners"] = state_[side ^ part].at("position");
      } else {
        inputs["root"] = root_;
      }
      ABSL_ASSIGN_OR_RETURN(
          plans_[side][part],
          runner_->backend().Prepare({model.SourceOf(program_, std::move(inputs)), ValuesSink()}));
    }
  }
  return absl::OkStatus();
}

absl::Status Chains::Start(const Address& address) {
  next_ = address;
  Population all;
  all.positions.resize(size_t{shape_.chains} * dimensions_);
  all.gradients = all.positions;
  all.notes.resize(size_t{shape_.chains} * kNotes);
  for (size_t first = 0; first < all.notes.size(); first += kNotes) {
    all.notes[first + kDensity] = -std::numeric_limits<double>::infinity();
    all.notes[first + kPace] = 1;
  }
  return Write(all);
}

Array Chains::Kept(int side) const {
  Array kept = state_[side].at("kept");
  kept.shape = {uint64_t{shape_.chains} * shape_.batch, dimensions_};
  return kept;
}

Address Chains::Take(uint64_t count) {
  return std::exchange(next_, variate::Advance(next_, count));
}

absl::Status Chains::SetRoot(std::span<const double> root) {
  return WriteNumbers(*runner_, root, root_);
}

absl::StatusOr<std::vector<double>> Chains::Read(const std::string& name, uint32_t chains) {
  if (!state_[side_].contains(name)) return std::vector<double>();
  const Array& array = state_[side_].at(name);
  ABSL_ASSIGN_OR_RETURN(auto plan, runner_->backend().Prepare({ArraySource{array}, ValuesSink()}));
  return ReadNumbers(*runner_, {std::move(plan), {}, chains * array.shape[1]});
}

absl::StatusOr<Population> Chains::Read(uint32_t chains) {
  Population some;
  ABSL_ASSIGN_OR_RETURN(some.positions, Read("position", chains));
  ABSL_ASSIGN_OR_RETURN(some.gradients, Read("gradient", chains));
  ABSL_ASSIGN_OR_RETURN(some.notes, Read("notes", chains));
  return some;
}

absl::Status Chains::Write(const Population& all) {
  const Arrays& state = state_[side_];
  if (state.contains("gradient")) {
    ABSL_RETURN_IF_ERROR(WriteNumbers(*runner_, all.gradients, state.at("gradient")));
  }
  ABSL_RETURN_IF_ERROR(WriteNumbers(*runner_, all.positions, state.at("position")));
  return WriteNumbers(*runner_, all.notes, state.at("notes"));
}

absl::Status Chains::Move(const Motion& motion, uint64_t proposals) {
  return Advance(motion, proposals, std::numeric_limits<int32_t>::max(),
                 parts() == 2 ? std::min(stint_, kWarmingStint) : stint_, Nothing);
}

absl::Status Chains::Keep(const Motion& motion, uint32_t thin,
                          absl::FunctionRef<absl::Status()> meanwhile) {
  return Advance(motion, uint64_t{thin} * shape_.batch, thin, stint_, meanwhile);
}

absl::Status Chains::Advance(const Motion& motion, uint64_t proposals, uint32_t thin,
                             uint64_t stint, absl::FunctionRef<absl::Status()> meanwhile) {
  const uint64_t evaluations = proposals * motion.length;
  const uint64_t moving = shape_.chains / parts();
  for (uint64_t done = 0; done < evaluations; done += stint, side_ ^= 1) {
    const double controls[kControls] = {static_cast<double>(std::min(stint, evaluations - done)),
                                        static_cast<double>(done),
                                        static_cast<double>(thin),
                                        static_cast<double>(motion.length),
                                        motion.step,
                                        motion.explores ? 1.0 : 0.0,
                                        motion.clears && done == 0 ? 1.0 : 0.0};
    ABSL_RETURN_IF_ERROR(WriteNumbers(*runner_, controls, control_));
    std::vector<Array> outputs;
    for (const program::Output& output : program_->outputs) {
      outputs.push_back(state_[side_ ^ 1].at(output.name));
    }
    for (int part = 0; part < parts(); ++part) {
      const Runs runs = {plans_[side_][part], Take(moving), moving, part * moving};
      ABSL_RETURN_IF_ERROR(runner_->Fill(
          runs, outputs, [&] { return done == 0 && part == 0 ? meanwhile() : Nothing(); }));
    }
  }
  proposals_ += proposals * shape_.chains;
  return absl::OkStatus();
}

}  // namespace variate::mcmc
