#include "kernels/mcmc/warmup.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace variate::mcmc {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr uint32_t kMaxWatched = 2048;

constexpr uint32_t kLeastRounds = 6;
constexpr uint32_t kMostRounds = 100;
constexpr uint32_t kExploringLength = 6;
constexpr uint32_t kExploringProposals = 12;
// For each unknown: in a round of exploring, and afterwards.
constexpr uint32_t kExploringStretches = 12;
constexpr uint32_t kSettlingStretches = 128;

constexpr uint32_t kMetricRounds = 8;
constexpr uint32_t kTuningProposals = 4;
constexpr uint32_t kMaxLength = 256;
constexpr double kLeastRejection = 0.02;
constexpr double kTolerableDivergences = 3e-4;

void AppendRow(std::vector<double>& to, const std::vector<double>& from, size_t row, size_t size) {
  to.insert(to.end(), from.data() + row * size, from.data() + (row + 1) * size);
}

// The one that so many others are above.
double Highest(std::vector<double> values, size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(rank), std::greater());
  return values[rank];
}

// One less the correlation of `a` and `b`, which have the same distribution. It is found from their
// differences, which keeps it precise where it is small.
double Decorrelation(const std::vector<double>& a, const std::vector<double>& b) {
  const double mean = std::accumulate(a.begin(), a.end(), 0.0) / static_cast<double>(a.size());
  double jumps = 0;
  double spread = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    jumps += (a[i] - b[i]) * (a[i] - b[i]);
    spread += (a[i] - mean) * (a[i] - mean) + (b[i] - mean) * (b[i] - mean);
  }
  return jumps / spread;
}

// Far out, a difference such as lgamma(y + n) - lgamma(n) is all rounding, and can stand above the
// true mode. So remote chains count as the worst, unless nearly all have gone there.
void DistrustRemote(const Chains& chains, const Population& all, std::span<double> densities) {
  const size_t size = chains.dimensions();
  std::vector<size_t> remote;
  for (size_t chain = 0; chain < all.size(); ++chain) {
    if (chains.IsRemote(std::span(all.positions).subspan(chain * size, size)))
      remote.push_back(chain);
  }
  if (remote.size() > all.size() * 3 / 4) return;
  for (const size_t chain : remote) densities[chain] = -kInfinity;
}

}  // namespace

Warmup::Warmup(Runner& runner, Chains& chains, const Settings& settings)
    : runner_(runner),
      chains_(chains),
      multiple_(settings.warmup),
      has_fixed_target_(settings.target_acceptance.has_value()),
      watched_(std::min(chains.shape().chains, kMaxWatched)),
      first_step_(0.6 / std::sqrt(std::sqrt(chains.dimensions()))),
      rejection_(1 - settings.target_acceptance.value_or(0.8)),
      step_(first_step_) {}

absl::Status Warmup::Explore(std::string_view odd_datum) {
  const size_t size = chains_.dimensions();
  ABSL_RETURN_IF_ERROR(chains_.SetRoot(Metric::Identity(size, chains_.is_dense()).root));
  double last_level = -kInfinity;
  for (uint32_t round = 1; round <= kMostRounds * multiple_; ++round) {
    ABSL_RETURN_IF_ERROR(runner_.Report(0.2 * round / (round + kLeastRounds)));
    ABSL_RETURN_IF_ERROR(
        is_ensemble() ? chains_.Move({}, kExploringStretches * (size + 2))
                      : chains_.Move({kExploringLength, first_step_, true}, kExploringProposals));
    ABSL_ASSIGN_OR_RETURN(const Population all, chains_.ReadNotes());
    std::vector<double> densities(all.size());
    for (size_t chain = 0; chain < all.size(); ++chain) densities[chain] = all.Of(chain, kDensity);
    if (std::ranges::max(densities) == -kInfinity) {
      if (round < kLeastRounds) continue;
      return absl::FailedPreconditionError(absl::StrCat(
          "the log density is not finite at any of ", chains_.proposals(), " starting points; ",
          odd_datum.empty()
              ? "look for data that are NaN or outside their density's range, give the "
                "unknowns the bounds that the densities need, or give them starting values"
              : odd_datum));
    }

    // Chains that are still far out would set the scales, so only the better half does.
    Population better;
    const double median = Highest(densities, all.size() / 2);
    ABSL_ASSIGN_OR_RETURN(const Population some, chains_.Read(watched_));
    for (uint32_t chain = 0; chain < watched_ && !is_ensemble(); ++chain) {
      if (densities[chain] < median || densities[chain] == -kInfinity) continue;
      AppendRow(better.positions, some.positions, chain, size);
      AppendRow(better.gradients, some.gradients, chain, size);
    }
    if (better.positions.size() > (chains_.is_dense() ? size : 1) * size) {
      ABSL_RETURN_IF_ERROR(Fit(better, 10));
    }

    // At rest, the log density varies by about the square root of half the dimensions.
    const double level = Highest(densities, all.size() / 4);
    const bool has_settled =
        std::abs(level - std::exchange(last_level, level)) <
        std::sqrt(size) * (0.05 + 3 / std::sqrt(static_cast<double>(all.size())));
    size_t restarted = 0;
    if (has_settled || round % 4 == 0) {
      ABSL_ASSIGN_OR_RETURN(restarted, RestartStragglers(std::move(densities)));
    }
    if (has_settled && restarted <= all.size() / 16 && round >= kLeastRounds * multiple_) break;
  }
  return absl::OkStatus();
}

// Only a chain far below the best is restarted, so that every mode with any weight keeps its chains
// and shows in R-hat.
absl::StatusOr<size_t> Warmup::RestartStragglers(std::vector<double> densities) {
  const size_t size = chains_.dimensions();
  const double margin = 15 + 3.0 * size;
  if (std::ranges::min(densities) > std::ranges::max(densities) - margin) return 0;
  ABSL_ASSIGN_OR_RETURN(Population all, chains_.Read(densities.size()));
  DistrustRemote(chains_, all, densities);
  const double least = std::ranges::max(densities) - margin;
  std::vector<uint32_t> order(densities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return densities[i]; });
  // An ensemble never leaves the span of its chains.
  const size_t fewest = std::max(order.size() / 16, is_ensemble() ? 2 * size : 2);
  size_t donors = 1;
  while (donors < order.size() &&
         densities[order[donors]] > (donors < fewest ? -kInfinity : least)) {
    ++donors;
  }
  if (is_ensemble() && donors < fewest) return 0;
  for (size_t rank = donors; rank < order.size(); ++rank) {
    for (std::vector<double>* rows : {&all.positions, &all.gradients, &all.notes}) {
      const size_t width = rows->size() / order.size();
      std::copy_n(rows->data() + order[rank % donors] * width, width,
                  rows->data() + order[rank] * width);
    }
  }
  ABSL_RETURN_IF_ERROR(chains_.Write(all));
  return order.size() - donors;
}

absl::Status Warmup::Fit(const Population& sample, double most_growth) {
  const std::optional<Metric> metric = FitMetric(
      sample.positions, sample.gradients, chains_.dimensions(), chains_.is_dense(), most_growth);
  if (!metric) return absl::OkStatus();
  reach_ = metric->reach;
  return chains_.SetRoot(metric->root);
}

Motion Warmup::MotionFor(double time) const {
  const double length = std::clamp<double>(std::ceil(time / step_), 1, kMaxLength);
  return {static_cast<uint32_t>(length), std::min(step_, time / length)};
}

bool Warmup::TakeMoreCare() {
  if (has_fixed_target_ || rejection_ <= kLeastRejection) return false;
  rejection_ = std::max(rejection_ / 2, kLeastRejection);
  return true;
}

absl::StatusOr<Population> Warmup::TuneStep(bool may_grow) {
  const Motion motion = MotionFor(time_);
  const uint32_t each = std::max(kTuningProposals, 1024 / watched_);
  ABSL_RETURN_IF_ERROR(chains_.Move(motion, each));
  ABSL_ASSIGN_OR_RETURN(Population some, chains_.Read(watched_));
  const double proposals = static_cast<double>(watched_) * each;
  if (!may_grow && some.Sum(kDivergences) > kTolerableDivergences * proposals) TakeMoreCare();
  // No smaller step would keep a trajectory from a wall, unless most of them meet one.
  const double rejected =
      1 - some.Sum(kChances) / std::max(proposals - some.Sum(kWalls), proposals / 2);
  // Rejections grow as the square of the step.
  const double factor = std::clamp(std::sqrt(rejection_ / std::max(rejected, 1e-9)), 0.3, 1.6);
  const double fitting = motion.step * factor;
  step_ = factor < 1 ? fitting : may_grow ? std::max(fitting, step_) : step_;
  return some;
}

absl::StatusOr<double> Warmup::EfficiencyOf(double time) {
  const size_t size = chains_.dimensions();
  const Motion motion = MotionFor(time);
  std::vector<double> path;
  for (uint32_t turn = 0; turn <= std::max(2u, 2048 / watched_); ++turn) {
    if (turn > 0) {
      ABSL_RETURN_IF_ERROR(chains_.Move(motion, 1));
    }
    ABSL_ASSIGN_OR_RETURN(const Population some, chains_.Read(watched_));
    path.insert(path.end(), some.positions.begin(), some.positions.end());
  }
  // Half a period would mix a value well and its distance from the mean not at all.
  double worst = 1;
  for (size_t j = 0; j < size; ++j) {
    std::vector<double> values;
    for (size_t i = j; i < path.size(); i += size) values.push_back(path[i]);
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    for (int folds = 0; folds < 2; ++folds) {
      worst = std::min(worst, Decorrelation({values.begin(), values.end() - watched_},
                                            {values.begin() + watched_, values.end()}));
      for (double& value : values) value = std::abs(value - mean);
    }
  }
  return worst / (2 - worst) / (motion.length + 0.5);
}

// The criterion is that of ChEES (Hoffman, Radul and Sountsov, 2021), taken for each unknown, and
// climbed directly. A tie goes to the longer time, since one proposal shows little of slow mixing.
absl::Status Warmup::TuneTime() {
  ABSL_ASSIGN_OR_RETURN(double best, EfficiencyOf(time_));
  for (const double factor : {1.5, 1 / 1.5}) {
    const double before = time_;
    while (factor > 1 ? time_ < step_ * kMaxLength : time_ > step_) {
      ABSL_ASSIGN_OR_RETURN(const double found, EfficiencyOf(time_ * factor));
      if (!(found > best * (factor > 1 ? 0.95 : 1.2))) break;
      best = std::max(best, found);
      time_ *= factor;
    }
    if (time_ != before) break;
  }
  return absl::OkStatus();
}

absl::StatusOr<Motion> Warmup::Tune() {
  if (is_ensemble()) {
    ABSL_RETURN_IF_ERROR(chains_.Move({}, kSettlingStretches * chains_.dimensions() * multiple_));
    return Motion();
  }
  // A quarter of the period of the widest direction, were the posterior normal.
  const auto quarter = [&] {
    return std::min(std::numbers::pi / 2 * reach_, step_ * kMaxLength / 8);
  };
  reach_ = 1;
  Population pooled;
  for (uint32_t round = 1; round <= kMetricRounds * multiple_; ++round) {
    time_ = quarter();
    ABSL_ASSIGN_OR_RETURN(const Population some, TuneStep(/*may_grow=*/true));
    AppendRow(pooled.positions, some.positions, 0, some.positions.size());
    AppendRow(pooled.gradients, some.gradients, 0, some.gradients.size());
    if (round % 4 == 1 || round % 4 == 0) {
      ABSL_RETURN_IF_ERROR(Fit(std::exchange(pooled, {}), 2));
    }
  }
  time_ = quarter();
  for (int round = 0; round < 2; ++round) {
    ABSL_RETURN_IF_ERROR(TuneStep(/*may_grow=*/true).status());
  }
  ABSL_RETURN_IF_ERROR(TuneTime());
  for (uint32_t round = 0, calm = 0; round < 12 && calm < 3; ++round) {
    const std::pair before(step_, rejection_);
    ABSL_RETURN_IF_ERROR(TuneStep(/*may_grow=*/false).status());
    calm = step_ > 0.9 * before.first && rejection_ == before.second ? calm + 1 : 0;
  }
  return MotionFor(time_);
}

}  // namespace variate::mcmc
