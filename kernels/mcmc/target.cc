#include "kernels/mcmc/target.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <future>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "kernels/program/walk.h"

namespace variate::mcmc {
namespace {

using program::Instruction;
using program::Kind;

// Shards need two launches for each evaluation, which take a GPU as long as this many steps.
constexpr double kLeastShardedSteps = 5e5;
// Of adding one number of one shard to a point's sum.
constexpr double kSummingSteps = 100;
// Enough to fill a large GPU.
constexpr uint32_t kMaxShardRuns = 1 << 16;
constexpr uint32_t kFewestShards = 4;
// Each shard repeats what cannot be divided, which a CPU pays for.
constexpr double kMostShardedWork = 1.5;

constexpr std::string_view kDataWork = R"(
output double table[$0];
real point[D];
model(point, table);
)";

// The runs of one shard are neighbours, since they read the same data.
constexpr std::string_view kShard = R"(
input real points[][D];
output real share[D + 1];
real point[D], value, slope[D];
for (int j = 0; j < D; ++j) point[j] = points[row % len(points)][j];
model(point, value, slope);
for (int j = 0; j < D; ++j) share[j] = slope[j];
share[D] = value;
)";

constexpr std::string_view kMeanOfShards = R"(
input real shares[][D + 1];
void model(real point[], real& value, real slope[]) {
  double total = 0;
  for (int j = 0; j < D; ++j) slope[j] = 0;
  for (int shard = 0; shard < $0; ++shard) {
    const long own = shard * $1 + row;
    for (int j = 0; j < D; ++j) slope[j] += shares[own][j];
    total += shares[own][D];
  }
  for (int j = 0; j < D; ++j) slope[j] /= $0;
  value = total / $0;
}
)";

program::Program WithRowDivided(program::Program program, uint32_t divisor) {
  ReplaceEach(program.body, [&](Instruction each, std::vector<Instruction>& list) {
    if (each.kind != Kind::kRow) return list.push_back(std::move(each));
    const program::Register row = AddRegister(program, program::Type::kInt64);
    const program::Register by = AddRegister(program, program::Type::kInt64);
    list.push_back({.kind = Kind::kRow, .result = row});
    list.push_back({.kind = Kind::kConstant, .result = by, .bits = divisor});
    list.push_back(
        {Kind::kOperation, each.result, {row, by}, static_cast<uint32_t>(program::Op::kDivide)});
  });
  return program;
}

}  // namespace

absl::StatusOr<Target> Target::Whole(Runner& runner, const BoundModel& model,
                                     program::Work density) {
  return Create(Target(runner, 0, 1), model, std::move(density));
}

absl::StatusOr<Target> Target::Sharded(Runner& runner, const BoundModel& model,
                                       program::Work gradient, uint32_t points) {
  const double steps = gradient.each.expected_steps;
  // With so many, a shard takes about as long as the sum of all.
  const double even = std::sqrt(steps / kSummingSteps / (model.model().dimensions() + 1)) * 2;
  for (uint32_t shards =
           std::bit_floor(std::min(static_cast<uint32_t>(even), kMaxShardRuns / points));
       steps > kLeastShardedSteps && shards >= kFewestShards; shards /= 2) {
    program::Work part = model.model().Gradient(shards);
    // The estimate of the whole stops at the largest budget.
    if (part.each.expected_steps * shards < kMostShardedWork * steps ||
        steps >= program::kMostStepBudget) {
      return Create(Target(runner, points, shards), model, std::move(part));
    }
  }
  return Whole(runner, model, std::move(gradient));
}

absl::StatusOr<Target> Target::Create(Target target, const BoundModel& model,
                                      program::Work density) {
  Runner& runner = *target.runner_;
  target.density_ = std::move(density.each);
  if (density.once) {
    const program::Input& table = target.density_.inputs.back();
    ABSL_ASSIGN_OR_RETURN(target.data_work_,
                          model.Link(absl::Substitute(kDataWork, *table.shape[1]), &*density.once));
    ABSL_ASSIGN_OR_RETURN(target.table_,
                          runner.Allocate(Dtype::kFloat64, {*table.shape[0], *table.shape[1]}));
    target.inputs_[program::LinkedName(table.name)] = target.table_;
  }
  if (target.is_sharded()) {
    const program::Program shard = WithRowDivided(target.density_, target.points_);
    ABSL_ASSIGN_OR_RETURN(target.shard_, model.Link(kShard, &shard));
    ABSL_ASSIGN_OR_RETURN(target.shares_,
                          runner.Allocate(model.dtype(), {uint64_t{target.shards_} * target.points_,
                                                          model.model().dimensions() + 1}));
    target.inputs_["shares"] = target.shares_;
  }
  return target;
}

absl::StatusOr<std::shared_ptr<const program::Program>> Target::Link(const BoundModel& model,
                                                                     std::string_view text) const {
  if (!is_sharded()) return model.Link(text, &density_);
  return model.Link(absl::StrCat(absl::Substitute(kMeanOfShards, shards_, points_), text), nullptr);
}

absl::Status Target::Prepare(const BoundModel& model, std::span<const Array> points) {
  Backend& backend = runner_->backend();
  auto beside = std::async(std::launch::async, [&]() -> absl::Status {
    if (data_work_ == nullptr) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(data_plan_,
                          backend.Prepare({model.SourceOf(data_work_, {}), ValuesSink()}));
    return absl::OkStatus();
  });
  for (const Array& each : is_sharded() ? points : points.first(0)) {
    Arrays inputs = inputs_;
    inputs["points"] = each;
    ABSL_ASSIGN_OR_RETURN(
        shard_plans_.emplace_back(),
        backend.Prepare({model.SourceOf(shard_, std::move(inputs)), ValuesSink()}));
  }
  return beside.get();
}

absl::Status Target::Start() const {
  if (data_plan_ == nullptr) return absl::OkStatus();
  return runner_->Fill({data_plan_, {}, table_.shape[0]}, {table_});
}

absl::Status Target::Evaluate(int which) const {
  return runner_->Fill({shard_plans_[which], {}, uint64_t{shards_} * points_}, {shares_});
}

}  // namespace variate::mcmc
