#include "kernels/mcmc/marginals.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/mcmc/convergence.h"

namespace variate::mcmc {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kMaxPlainRHat = 1.05;
constexpr double kLeastEffectiveSamples = 400;
// Of the other chains from the monitored ones.
constexpr double kMaxStandardErrors = 6;
constexpr int kIntervalSteps = 1000;
constexpr size_t kNamesInProblem = 5;
// It bounds the time of the correlations.
constexpr size_t kMaxProducts = size_t{1} << 30;

// The quantities that show each problem.
using Problems = std::map<std::string, std::vector<std::string>>;

// Quantiles from the histogram of all draws where its bins are fine, or else from the monitored
// ones.
class Quantiles {
 public:
  Quantiles(const Tally& tally, const std::vector<double>& sorted)
      : tally_(tally), sorted_(sorted) {
    below_.push_back(static_cast<double>(tally.histogram.below));
    for (const uint64_t count : tally.histogram.counts) {
      below_.push_back(below_.back() + static_cast<double>(count));
    }
  }

  double At(double probability) const {
    const auto count = static_cast<double>(tally_.count);
    const auto end = std::ranges::upper_bound(below_, probability * count);
    if (sorted_.size() == tally_.count || end == below_.begin() || end == below_.end() ||
        end[0] - end[-1] > 0.02 * count) {
      return QuantileOf(sorted_, probability);
    }
    const double bins = static_cast<double>(end - below_.begin()) -
                        (end[0] - probability * count) / (end[0] - end[-1]);
    const auto& [low, high, counts, below, above] = tally_.histogram;
    // The outermost bins may reach past a bound of the unknown.
    return std::clamp(low + (high - low) * bins / static_cast<double>(counts.size()),
                      sorted_.front(), sorted_.back());
  }

 private:
  const Tally& tally_;
  const std::vector<double>& sorted_;
  std::vector<double> below_;
};

// An improper posterior can look settled once its chains have spread to where floating point ends.
bool MeetsTheEnds(const std::vector<double>& sorted, double epsilon) {
  // So can a long tail among numbers that swallow whatever is added to them.
  const double median = QuantileOf(sorted, 0.5);
  if (median * epsilon > 1 && QuantileOf(sorted, 0.99) > 100 * median) return true;
  const double least = std::abs(QuantileOf(sorted, 0.01));
  const double most = std::abs(QuantileOf(sorted, 0.99));
  // More equal draws than a chain that stands still could make.
  const size_t pile = sorted.size() / 8;
  return std::max(least, most) > 1e30 || std::min(least, most) < 1e-25 * std::max(least, most) ||
         sorted[pile] == sorted.front() || sorted[sorted.size() - 1 - pile] == sorted.back();
}

// Whether the draws crowd into the last numbers before an end of their range. What lies nearer to a
// bound rounds to the bound itself, and is lost if the density is infinite there.
bool CrowdsAnEnd(auto draws, double epsilon) {
  const double end = draws.front();
  const auto within = [&](double units) {
    return std::ranges::partition_point(
        draws, [&](double x) { return std::abs(x - end) <= units * epsilon * std::abs(end); });
  };
  std::vector<double> last(draws.begin(), within(8));
  const size_t count = last.size();
  // A chain that stands still repeats one number.
  return count > draws.size() / 1000 && std::cmp_greater(count, 2 * (within(16) - within(8))) &&
         std::unique(last.begin(), last.end()) - last.begin() > 3;
}

absl::StatusOr<Marginal> Describe(Runner& runner, const Tally& tally, const Diagnoser& diagnoser,
                                  const Settings& settings, Problems& problems) {
  Marginal marginal;
  marginal.name = tally.name;
  marginal.histogram = tally.histogram;
  const auto note = [&](std::string problem) {
    problems[std::move(problem)].push_back(tally.name);
  };
  if (!std::isfinite(tally.mean) || !std::isfinite(tally.variance)) {
    note("some draws are NaN or too large to sum");
    marginal.quantiles.assign(settings.quantiles.size(), kNan);
    marginal.mean = marginal.sd = marginal.hdi_low = marginal.hdi_high = marginal.r_hat = kNan;
    marginal.autocorrelation_time = marginal.mcse_mean = marginal.mcse_sd = kNan;
    return marginal;
  }
  ABSL_ASSIGN_OR_RETURN(const Convergence found,
                        diagnoser.Diagnose(tally.monitored, [&] { return runner.Report(0); }));
  const auto count = static_cast<double>(tally.count);
  const auto monitored = static_cast<double>(tally.monitored.size());
  const double scale = count / monitored;
  marginal.mean = tally.mean;
  marginal.sd = std::sqrt(tally.variance * count / (count - 1));
  marginal.r_hat = found.r_hat;
  marginal.ess_bulk = found.ess_bulk * scale;
  marginal.ess_tail = found.ess_tail * scale;
  marginal.autocorrelation_time = monitored / found.ess_mean;
  marginal.mcse_mean = marginal.sd / std::sqrt(found.ess_mean * scale);
  marginal.mcse_sd = marginal.sd * std::sqrt(found.relative_sd_error / scale);

  const Quantiles quantiles(tally, found.sorted);
  for (const double each : settings.quantiles) marginal.quantiles.push_back(quantiles.At(each));
  for (int step = 0; step <= kIntervalSteps; ++step) {
    const double start = (1 - settings.hdi_mass) * step / kIntervalSteps;
    const double low = quantiles.At(start);
    const double high = quantiles.At(std::min(start + settings.hdi_mass, 1.0));
    if (step > 0 && high - low >= marginal.hdi_high - marginal.hdi_low) continue;
    marginal.hdi_low = low;
    marginal.hdi_high = high;
  }

  const double own_mean =
      std::accumulate(found.sorted.begin(), found.sorted.end(), 0.0) / monitored;
  const double error = marginal.mcse_mean * std::sqrt(scale) + 1e-9 * std::abs(own_mean);
  if (found.r_hat > kMaxRHat) {
    note(absl::StrCat("the chains disagree (R-hat is above ", kMaxRHat, ")"));
  } else if (tally.is_unknown && (found.plain_r_hat > kMaxPlainRHat ||
                                  std::abs(own_mean - tally.mean) > kMaxStandardErrors * error)) {
    note("a few chains are far from the others");
  }
  if (std::min(marginal.ess_bulk, marginal.ess_tail) < kLeastEffectiveSamples) {
    note(absl::StrCat("there are fewer than ", kLeastEffectiveSamples, " effective samples"));
  }
  if (tally.is_unknown && MeetsTheEnds(found.sorted, tally.epsilon)) {
    note("the draws reach the limits of the arithmetic, as those of an improper posterior do");
  } else if (const std::span draws(found.sorted);
             tally.is_unknown && (CrowdsAnEnd(draws, tally.epsilon) ||
                                  CrowdsAnEnd(draws | std::views::reverse, tally.epsilon))) {
    note(
        "part of the posterior lies closer to a bound than the numbers can tell; make the "
        "distance from the bound, or a probability's logit, the unknown");
  }
  return marginal;
}

// Leaves the monitored draws standardised.
absl::Status Correlate(Runner& runner, std::vector<Tally>& tallies,
                       std::vector<Marginal>& marginals) {
  const size_t size = tallies.size();
  const size_t all = tallies[0].monitored.size();
  const size_t stride = all * size * size / kMaxProducts + 1;
  for (size_t i = 0; i < size; ++i) {
    ABSL_RETURN_IF_ERROR(runner.Report(0));
    std::vector<double> values;
    for (size_t k = 0; k < all; k += stride) values.push_back(tallies[i].monitored[k]);
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    for (double& value : values) value -= mean;
    const double norm = std::sqrt(DotProduct(values, values.data()));
    for (double& value : values) value /= norm;
    tallies[i].monitored = values;
    marginals[i].correlations.resize(size);
    for (size_t j = 0; j <= i; ++j) {
      const double sum = DotProduct(values, tallies[j].monitored.data());
      const double correlation = !std::isfinite(sum) || marginals[i].sd == 0 || marginals[j].sd == 0
                                     ? kNan
                                 : i == j ? 1
                                          : std::clamp(sum, -1.0, 1.0);
      marginals[i].correlations[j] = marginals[j].correlations[i] = correlation;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Summarize(Runner& runner, std::vector<Tally> tallies, const Settings& settings,
                       Posterior& posterior) {
  const Diagnoser diagnoser(posterior.monitored_chains, posterior.draws);
  Problems problems;
  posterior.effective_samples = std::numeric_limits<double>::infinity();
  for (const Tally& tally : tallies) {
    ABSL_ASSIGN_OR_RETURN(posterior.marginals.emplace_back(),
                          Describe(runner, tally, diagnoser, settings, problems));
    posterior.effective_samples =
        std::min(posterior.effective_samples, posterior.marginals.back().ess_bulk);
  }
  for (auto& [problem, names] : problems) {
    if (const size_t count = names.size(); count > kNamesInProblem) {
      names.resize(kNamesInProblem - 1);
      names.push_back(absl::StrCat("and ", count - names.size(), " more"));
    }
    posterior.problems.push_back(absl::StrCat(problem, ": ", absl::StrJoin(names, ", ")));
  }

  posterior.returned_chains = std::min(settings.returned_chains, posterior.chains);
  if (posterior.returned_chains > 0) {
    posterior.returned_draws = (posterior.draws - 1) / settings.returned_every + 1;
  }
  for (size_t chain = 0; chain < posterior.returned_chains; ++chain) {
    for (size_t draw = 0; draw < posterior.draws; draw += settings.returned_every) {
      for (const Tally& tally : tallies) {
        posterior.returned.push_back(tally.monitored[chain * posterior.draws + draw]);
      }
    }
  }
  return Correlate(runner, tallies, posterior.marginals);
}

}  // namespace variate::mcmc
