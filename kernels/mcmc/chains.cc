#include "kernels/mcmc/chains.h"

#include <algorithm>
#include <functional>
#include <future>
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
// The ensemble's halves take turns this often while they still have to find their shape.
constexpr uint64_t kWarmingStint = 8;
// The logarithms of numbers that use up seven tenths of the digits.
constexpr double kDoubleHorizon = 25;
constexpr double kFloatHorizon = 11;

// Each is in the order of its numbers: `Note`, and the controls that `Advance` writes.
constexpr std::string_view kNames[][9] = {{"kDensity", "kPace", "kChances", "kDivergences",
                                           "kWalls", "kOwnStep", "kEnergy", "kDiverged", "kNotes"},
                                          {"kEvaluations", "kDone", "kThin", "kLength", "kStep",
                                           "kExplores", "kClears", "kProposes", "kControls"}};
constexpr uint64_t kControls = 8;

// What follows a place in another buffer.
class Tail final : public Buffer {
 public:
  Tail(std::shared_ptr<const Buffer> whole, size_t first)
      : whole_(std::move(whole)), first_(first) {}

  std::span<std::byte> bytes() const override { return whole_->bytes().subspan(first_); }

 private:
  std::shared_ptr<const Buffer> whole_;
  size_t first_;
};

}  // namespace

double Population::Sum(Note note) const {
  double sum = 0;
  for (size_t chain = 0; chain < size(); ++chain) sum += Of(chain, note);
  return sum;
}

absl::StatusOr<Chains> Chains::Create(Runner& runner, const BoundModel& model,
                                      program::Work density, Shape shape) {
  const bool is_ensemble = shape.sampler == Sampler::kEnsemble;
  ABSL_ASSIGN_OR_RETURN(Target target,
                        is_ensemble
                            ? Target::Whole(runner, model, std::move(density))
                            : Target::Sharded(runner, model, std::move(density), shape.chains));
  Chains chains(runner, shape, std::move(target));
  const uint32_t size = chains.dimensions_ = model.model().dimensions();
  chains.is_dense_ = !is_ensemble && size <= kMaxDenseDimensions && shape.chains >= 4 * size;
  for (const bool is_bounded : model.model().bounded()) {
    const double horizon = model.dtype() == Dtype::kFloat32 ? kFloatHorizon : kDoubleHorizon;
    chains.horizon_.push_back(is_bounded ? horizon : std::numeric_limits<double>::infinity());
  }
  const double steps =
      chains.target_.steps() + size * (kMoveSteps + (chains.is_dense_ ? 20 * size : 0));
  // The evaluations of a launch share one budget, which a loop of unknown length may need whole.
  const bool singly = chains.target_.is_sharded() || !model.model().counts_all_loops();
  chains.stint_ = static_cast<uint64_t>(singly ? 1 : std::max(kLaunchSteps / steps, 1.0));

  std::string text = absl::StrCat("const int K = ", shape.batch, ", kDense = ", +chains.is_dense_,
                                  ", kSharded = ", +chains.target_.is_sharded());
  for (const auto& names : kNames) {
    for (size_t i = 0; i < std::size(names) && !names[i].empty(); ++i) {
      absl::StrAppend(&text, ", ", names[i], " = ", i);
    }
  }
  absl::StrAppend(&text, ";", kChainState, is_ensemble ? kStretchMove : kHamiltonianMove);
  ABSL_ASSIGN_OR_RETURN(chains.program_, chains.target_.Link(model, text));

  ABSL_ASSIGN_OR_RETURN(chains.control_, runner.Allocate(Dtype::kFloat64, {kControls}));
  ABSL_ASSIGN_OR_RETURN(chains.root_,
                        runner.Allocate(model.dtype(), {size, chains.is_dense_ ? size : 1}));
  ABSL_ASSIGN_OR_RETURN(
      chains.history_,
      runner.Allocate(model.dtype(), {uint64_t{shape.slots} * shape.chains * shape.batch, size}));
  for (Arrays& side : chains.state_) {
    for (const program::Output& output : chains.program_->outputs) {
      ABSL_ASSIGN_OR_RETURN(side[output.name],
                            runner.Allocate(DtypeOf(output.type), {shape.chains, output.shape[0]}));
    }
  }
  return chains;
}

absl::Status Chains::Prepare(const BoundModel& model) {
  auto beside = std::async(std::launch::async, [&] {
    if (!target_.is_sharded()) return target_.Prepare(model);
    return target_.Prepare(model, std::array{state_[0].at("x"), state_[1].at("x")});
  });
  for (int side = 0; side < 2; ++side) {
    for (int part = 0; part < parts(); ++part) {
      Arrays inputs = target_.inputs();
      inputs["control"] = control_;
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
  return beside.get();
}

absl::Status Chains::Start(const Address& address) {
  ABSL_RETURN_IF_ERROR(target_.Start());
  next_ = address;
  Population all;
  all.positions.resize(size_t{shape_.chains} * dimensions_);
  all.gradients = all.positions;
  all.notes.resize(size_t{shape_.chains} * kNotes);
  for (size_t first = 0; first < all.notes.size(); first += kNotes) {
    all.notes[first + kDensity] = -std::numeric_limits<double>::infinity();
  }
  return Write(all);
}

bool Chains::IsRemote(std::span<const double> position) const {
  return !std::ranges::equal(position, horizon_, std::less());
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

absl::StatusOr<Population> Chains::ReadNotes() {
  Population all;
  ABSL_ASSIGN_OR_RETURN(all.notes, Read("notes", shape_.chains));
  return all;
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
                 parts() == 2 ? std::min(stint_, kWarmingStint) : stint_, nullptr);
}

absl::Status Chains::Keep(const Motion& motion, uint32_t thin, uint32_t slot) {
  Array kept = state_[0].at("kept");
  kept.buffer = std::make_shared<Tail>(history_.buffer,
                                       slot * kept.shape[0] * kept.shape[1] * SizeOf(kept.dtype));
  return Advance(motion, uint64_t{thin} * shape_.batch, thin, stint_, &kept);
}

absl::Status Chains::Advance(const Motion& motion, uint64_t proposals, uint32_t thin,
                             uint64_t stint, const Array* kept) {
  const uint64_t evaluations = proposals * motion.length;
  const auto launch = [&](uint64_t done, uint64_t count, bool is_first) {
    const bool is_last = done + count == evaluations;
    const double controls[kControls] = {static_cast<double>(count),
                                        static_cast<double>(done),
                                        static_cast<double>(thin),
                                        static_cast<double>(motion.length),
                                        motion.step,
                                        motion.explores ? 1.0 : 0.0,
                                        motion.clears && is_first ? 1.0 : 0.0,
                                        is_last ? 0.0 : 1.0};
    return Launch(controls, is_last ? kept : nullptr);
  };
  // Launches of even length.
  stint = (evaluations - 1) / ((evaluations - 1) / stint + 1) + 1;
  const bool is_sharded = target_.is_sharded();
  if (is_sharded) {
    ABSL_RETURN_IF_ERROR(launch(0, 0, /*is_first=*/true));
  }
  for (uint64_t done = 0; done < evaluations; done += stint) {
    if (is_sharded) {
      ABSL_RETURN_IF_ERROR(target_.Evaluate(side_));
    }
    ABSL_RETURN_IF_ERROR(
        launch(done, std::min(stint, evaluations - done), done == 0 && !is_sharded));
  }
  proposals_ += proposals * shape_.chains;
  return absl::OkStatus();
}

absl::Status Chains::Launch(std::span<const double> controls, const Array* kept) {
  if (!std::ranges::equal(controls, controls_)) {
    ABSL_RETURN_IF_ERROR(WriteNumbers(*runner_, controls, control_));
    controls_.assign(controls.begin(), controls.end());
  }
  std::vector<Array> outputs;
  outputs.reserve(program_->outputs.size());
  for (const program::Output& output : program_->outputs) {
    outputs.push_back(kept != nullptr && output.name == "kept" ? *kept
                                                               : state_[side_ ^ 1].at(output.name));
  }
  const uint64_t moving = shape_.chains / parts();
  for (int part = 0; part < parts(); ++part) {
    const Runs runs = {plans_[side_][part], Take(moving), moving, part * moving};
    ABSL_RETURN_IF_ERROR(runner_->Fill(runs, outputs));
  }
  side_ ^= 1;
  return absl::OkStatus();
}

}  // namespace variate::mcmc
