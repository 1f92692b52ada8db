#include "kernels/mcmc/run.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <future>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernels/mcmc/marginals.h"
#include "kernels/mcmc/warmup.h"

namespace variate::mcmc {
namespace {

// By default, as many chains as take about so many steps for one gradient each.
constexpr double kRoundSteps = 6.4e7;
constexpr double kFewestChains = 64;
constexpr double kMostChains = 1024;
constexpr uint32_t kEnsembleChains = 256;
constexpr uint32_t kFirstDraws = 256;
constexpr uint32_t kMostDraws = 4096;
constexpr uint32_t kStretchesPerDraw = 8;
constexpr uint32_t kMaxBatch = 8;
constexpr uint32_t kMaxBatchNumbers = 128;
// Draws wait on the device, since each reduction costs the host all its histograms.
constexpr size_t kHistoryNumbers = size_t{1} << 24;

// The host ranks all that it monitors. It takes more only to have the fewest chains, or to return
// them.
constexpr size_t kMonitoredNumbers = size_t{1} << 19;
constexpr size_t kMaxMonitoredNumbers = size_t{1} << 26;
// Ranking one quantity takes several copies of its draws, so fewer quantities count as so many.
constexpr size_t kFewestQuantities = 4;
constexpr uint32_t kFewestMonitored = 16;
constexpr size_t kMaxChainNumbers = size_t{1} << 26;

constexpr double kMaxDivergentShare = 1e-3;

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool Diverges(const Posterior& posterior) {
  return static_cast<double>(posterior.divergences) >
         kMaxDivergentShare * static_cast<double>(posterior.proposals);
}

// All the run's words come from the sequence that its one offset names.
Address OwnSequence(const Address& address) {
  const Block block =
      Philox(Counter(address.offset, address.subsequence, Tag::kChains), address.seed);
  return {Engine::kPhilox, uint64_t{block.word[1]} << 32 | block.word[0], block.word[2], 0};
}

}  // namespace

absl::StatusOr<Run> Run::Prepare(Runner& runner, const ModelSource& source, Settings settings) {
  ABSL_ASSIGN_OR_RETURN(const BoundModel model,
                        BoundModel::Bind(source, program::Scale::kUnconstrained, runner));
  const uint32_t size = model.model().dimensions();
  const bool is_ensemble = settings.sampler == Sampler::kEnsemble;
  program::Work density = is_ensemble ? model.model().Density() : model.model().Gradient();

  const auto affordable = static_cast<uint32_t>(
      std::clamp(kRoundSteps / density.each.expected_steps, kFewestChains, kMostChains));
  const uint32_t needed = is_ensemble || size <= kMaxDenseDimensions ? std::bit_ceil(4 * size) : 0;
  const uint32_t chains = settings.chains.value_or(
      std::max(is_ensemble ? kEnsembleChains : std::bit_floor(affordable), needed));
  if ((is_ensemble && chains < 4 * size) || size_t{chains} * size > kMaxChainNumbers) {
    return absl::InvalidArgumentError(
        absl::StrCat("chains = ", chains, " is not allowed: for ", size, " unknowns it must be ",
                     is_ensemble ? absl::StrCat("at least ", 4 * size, " and ") : "", "at most ",
                     kMaxChainNumbers / size));
  }
  settings.thin = settings.thin.value_or(is_ensemble ? kStretchesPerDraw * size : 1);
  const uint32_t batch =
      std::gcd(settings.draws.value_or(kFirstDraws),
               std::bit_floor(std::clamp(kMaxBatchNumbers / size, 1u, kMaxBatch)));
  const auto slots = static_cast<uint32_t>(std::clamp<size_t>(
      kHistoryNumbers / size / chains / batch, 1, settings.draws.value_or(kFirstDraws) / batch));

  ABSL_ASSIGN_OR_RETURN(Digest digest, Digest::Create(runner, model));
  ABSL_ASSIGN_OR_RETURN(Chains moving, Chains::Create(runner, model, std::move(density),
                                                      {settings.sampler, chains, batch, slots}));
  Run run(runner, std::move(settings), std::move(moving), std::move(digest));
  run.odd_datum_ = model.odd_datum();
  const uint32_t draws = run.settings_.draws.value_or(kFirstDraws);
  if (run.MonitoredNumbers(draws) > kMaxMonitoredNumbers) {
    return absl::InvalidArgumentError(absl::StrCat(
        draws, " draws of ", run.digest_.quantities(), " numbers in ", run.MonitoredChains(draws),
        " monitored or returned chains are more than the ",
        kMaxMonitoredNumbers / std::max<size_t>(run.digest_.quantities(), kFewestQuantities) *
            run.digest_.quantities(),
        " numbers that are allowed: lower draws and raise thin, or lower returned_chains"));
  }
  auto beside =
      std::async(std::launch::async, [&] { return run.digest_.Prepare(model, run.chains_); });
  ABSL_RETURN_IF_ERROR(run.chains_.Prepare(model));
  ABSL_RETURN_IF_ERROR(beside.get());
  return run;
}

uint32_t Run::MonitoredChains(uint32_t draws) const {
  const auto fitting = static_cast<uint32_t>(kMonitoredNumbers / digest_.quantities() / draws);
  return std::min(chains_.shape().chains,
                  std::max({fitting, kFewestMonitored, settings_.returned_chains}));
}

size_t Run::MonitoredNumbers(uint32_t draws) const {
  return size_t{MonitoredChains(draws)} * draws *
         std::max<size_t>(digest_.quantities(), kFewestQuantities);
}

uint32_t Run::MostDraws() const {
  if (settings_.draws) return *settings_.draws;
  uint32_t draws = kMostDraws;
  while (MonitoredNumbers(draws) > kMaxMonitoredNumbers) draws /= 2;
  return draws;
}

size_t Run::host_bytes() const {
  const size_t quantities = digest_.quantities();
  // The draws and those returned, the work on one quantity, and copies of the chains.
  const size_t draws = MonitoredNumbers(MostDraws());
  return sizeof(double) *
         (2 * draws + 12 * draws / std::max(quantities, kFewestQuantities) +
          quantities * (quantities + 4096) +
          size_t{chains_.shape().chains} * (4 * chains_.dimensions() + 3 * kNotes));
}

absl::StatusOr<Posterior> Run::Sample(const Address& address) {
  const auto start = std::chrono::steady_clock::now();
  ABSL_RETURN_IF_ERROR(chains_.Start(OwnSequence(address)));
  Warmup warmup(*runner_, chains_, settings_);
  ABSL_RETURN_IF_ERROR(warmup.Explore(odd_datum_));
  // An attempt that fails counts as warm-up for the next.
  double from = 0.3;
  for (uint32_t draws = settings_.draws.value_or(kFirstDraws);;) {
    ABSL_ASSIGN_OR_RETURN(const Motion motion, warmup.Tune());
    const double before = SecondsSince(start);
    const double to = settings_.draws ? 1 : from + 0.8 * (1 - from);
    ABSL_ASSIGN_OR_RETURN(Posterior posterior, Draw(motion, draws, std::exchange(from, to), to));
    posterior.warmup_seconds = before;
    if (posterior.problems.empty() || draws == MostDraws()) return posterior;

    // The square of R-hat exceeds 1 by about the autocorrelation time over the draws.
    double excess = 0;
    for (const Marginal& each : posterior.marginals)
      excess = std::max(excess, each.r_hat * each.r_hat - 1);
    const double needed = draws * excess / (kMaxRHat * kMaxRHat - 1);
    const bool is_hopeless = needed > 2 * MostDraws();
    const bool has_remedy = Diverges(posterior) ? warmup.TakeMoreCare() : !is_hopeless;
    if (!has_remedy && (draws > kFirstDraws || Diverges(posterior))) return posterior;
    do {
      draws *= 2;
    } while (!is_hopeless && draws < 1.3 * needed && draws < MostDraws());
  }
}

absl::StatusOr<Posterior> Run::Draw(Motion motion, uint32_t draws, double from, double to) {
  Posterior posterior;
  posterior.chains = chains_.shape().chains;
  posterior.draws = draws;
  posterior.thin = *settings_.thin;
  posterior.monitored_chains = MonitoredChains(draws);
  ABSL_RETURN_IF_ERROR(chains_.Keep(motion, std::min(posterior.thin, 8u), 0));
  ABSL_RETURN_IF_ERROR(digest_.Begin(chains_, posterior.monitored_chains, draws));
  posterior.warmup_proposals = chains_.proposals();

  const auto start = std::chrono::steady_clock::now();
  for (uint32_t kept = 0, slot = 0; kept < draws;) {
    ABSL_RETURN_IF_ERROR(runner_->Report(from + (to - from) * kept / draws));
    motion.clears = kept == 0;
    ABSL_RETURN_IF_ERROR(chains_.Keep(motion, posterior.thin, slot++));
    kept += chains_.shape().batch;
    if (slot < chains_.shape().slots && kept < draws) continue;
    ABSL_RETURN_IF_ERROR(digest_.Add(chains_, std::exchange(slot, 0)));
  }
  posterior.sampling_seconds = SecondsSince(start);

  ABSL_ASSIGN_OR_RETURN(const Population all, chains_.ReadNotes());
  posterior.proposals = chains_.proposals() - posterior.warmup_proposals;
  posterior.acceptance = all.Sum(kChances) / static_cast<double>(posterior.proposals);
  posterior.divergences = static_cast<uint64_t>(all.Sum(kDivergences));
  if (settings_.sampler == Sampler::kHamiltonian) {
    posterior.step_size = motion.step;
    posterior.leapfrog_steps = motion.length;
  }
  ABSL_RETURN_IF_ERROR(Summarize(*runner_, digest_.Finish(), settings_, posterior));
  if (Diverges(posterior)) {
    posterior.problems.push_back(absl::StrFormat(
        "%d of %d trajectories diverged, so a narrow part of the posterior may be missed; a "
        "hierarchical model may need its non-centred form",
        posterior.divergences, posterior.proposals));
  }
  return posterior;
}

}  // namespace variate::mcmc
