#include "client/cli/mcmc_report.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

constexpr size_t kSparkColumns = 16;
constexpr size_t kPlotColumns = 72;
constexpr int kPlotRows = 8;

std::string QuantileName(double probability) {
  return absl::StrFormat("q%.10g", 100 * probability);
}

// The shares of the central 99.8% of the histogram's draws in so many columns, by the highest.
struct Outline {
  Outline(const v1::MarginalHistogram& histogram, size_t columns) : heights(columns) {
    std::vector<double> below = {0};
    for (const uint64_t count : histogram.counts())
      below.push_back(below.back() + static_cast<double>(count));
    if (below.back() == 0) return;
    const auto first = std::ranges::upper_bound(below, 0.001 * below.back()) - below.begin() - 1;
    const auto end = std::ranges::lower_bound(below, 0.999 * below.back()) - below.begin();
    const auto upto = [&](size_t column) {
      const double bins = static_cast<double>(first) + static_cast<double>((end - first) * column) /
                                                           static_cast<double>(columns);
      const size_t whole = std::min(static_cast<size_t>(bins), below.size() - 2);
      return std::lerp(below[whole], below[whole + 1], bins - static_cast<double>(whole));
    };
    for (size_t i = 0; i < columns; ++i) heights[i] = upto(i + 1) - upto(i);
    const double highest = std::ranges::max(heights);
    for (double& height : heights) height /= highest;
    const double width = (histogram.high() - histogram.low()) / histogram.counts_size();
    low = histogram.low() + width * static_cast<double>(first);
    high = histogram.low() + width * static_cast<double>(end);
  }

  // Counted from the bottom.
  std::string Row(int row, int rows) const {
    constexpr std::string_view kBlocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::string text;
    for (const double height : heights) {
      text += kBlocks[std::clamp(std::lround(8 * (height * rows - row)), row == 0 ? 1L : 0L, 8L)];
    }
    return text;
  }

  std::vector<double> heights;
  double low = 0;
  double high = 0;
};

void Plot(const v1::Marginal& marginal, double hdi_mass) {
  const Outline outline(marginal.histogram(), kPlotColumns);
  PrintLine("");
  PrintLine(absl::StrFormat("%s: mean %.5g, %.10g%% HDI %.5g to %.5g", marginal.name(),
                            marginal.mean(), 100 * hdi_mass, marginal.hdi_low(),
                            marginal.hdi_high()));
  for (int row = kPlotRows - 1; row >= 0; --row) PrintLine(outline.Row(row, kPlotRows));
  std::string axis;
  for (size_t i = 0; i < kPlotColumns; ++i) {
    const double x =
        std::lerp(outline.low, outline.high, (static_cast<double>(i) + 0.5) / kPlotColumns);
    axis += x >= marginal.hdi_low() && x <= marginal.hdi_high() ? "━" : "─";
  }
  PrintLine(axis);
  const int half = kPlotColumns / 2;
  PrintLine(absl::StrFormat("%-*.5g%*.5g", half, outline.low, half, outline.high));
}

Json ToJson(const v1::Marginal& marginal, const v1::Diagnostics& run, bool with_histogram) {
  Json json = {{"mean", marginal.mean()}, {"sd", marginal.sd()}};
  for (int i = 0; i < run.quantiles_size(); ++i)
    json[QuantileName(run.quantiles(i))] = marginal.quantiles(i);
  json.update({{"hdi", {marginal.hdi_low(), marginal.hdi_high()}},
               {"mcse_mean", marginal.mcse_mean()},
               {"mcse_sd", marginal.mcse_sd()},
               {"ess_bulk", marginal.ess_bulk()},
               {"ess_tail", marginal.ess_tail()},
               {"r_hat", marginal.r_hat()},
               {"autocorrelation_time", marginal.autocorrelation_time()},
               {"correlations", ListOf(marginal.correlations())}});
  if (!with_histogram) return json;
  const v1::MarginalHistogram& histogram = marginal.histogram();
  std::vector<double> edges;
  for (int i = 0, bins = histogram.counts_size(); i <= bins; ++i) {
    edges.push_back(std::lerp(histogram.low(), histogram.high(), 1.0 * i / bins));
  }
  json["histogram"] = {{"edges", edges},
                       {"counts", ListOf(histogram.counts())},
                       {"below", histogram.below()},
                       {"above", histogram.above()}};
  return json;
}

}  // namespace

void PrintSummary(const client::Posterior& posterior, const McmcArguments& arguments) {
  const v1::Diagnostics& run = posterior.diagnostics;
  int width = 0;
  for (const v1::Marginal& each : posterior.marginals)
    width = std::max<int>(width, std::ssize(each.name()));
  std::string head = absl::StrFormat("%-*s %11s %10s %8s", width, "", "mean", "sd", "mcse");
  for (const double each : run.quantiles())
    absl::StrAppendFormat(&head, " %11s", QuantileName(each));
  if (arguments.hdi_mass) absl::StrAppendFormat(&head, " %11s %11s", "hdi_low", "hdi_high");
  PrintLine(absl::StrFormat("%s %9s %6s", head, "ess", "r_hat"));
  for (const v1::Marginal& each : posterior.marginals) {
    std::string line = absl::StrFormat("%-*s %11.6g %10.5g %8.2g", width, each.name(), each.mean(),
                                       each.sd(), each.mcse_mean());
    for (const double quantile : each.quantiles())
      absl::StrAppendFormat(&line, " %11.5g", quantile);
    if (arguments.hdi_mass) {
      absl::StrAppendFormat(&line, " %11.5g %11.5g", each.hdi_low(), each.hdi_high());
    }
    PrintLine(absl::StrFormat("%s %9.0f %6.3f  %s", line, each.ess_bulk(), each.r_hat(),
                              Outline(each.histogram(), kSparkColumns).Row(0, 1)));
  }
  if (arguments.draw.plot) {
    for (const v1::Marginal& each : posterior.marginals) Plot(each, run.hdi_mass());
  }
  PrintLine("");
  PrintLine(absl::StrFormat("%d chains: %d proposals, %d kept draws, %.0f effective samples",
                            run.chains(), run.proposals(), run.kept_draws(),
                            run.effective_samples()));
  PrintLine(
      absl::StrFormat("acceptance %.2f, %d divergences; %.3g s of warm-up, %.3g s of sampling; %s",
                      run.acceptance(), run.divergences(), run.warmup_seconds(),
                      run.sampling_seconds(), run.converged() ? "converged" : "NOT CONVERGED"));
}

Json ToJson(const client::Posterior& posterior, const McmcArguments& arguments) {
  const v1::Diagnostics& run = posterior.diagnostics;
  Json json = {{"converged", run.converged()},
               {"problems", ListOf(run.problems())},
               {"address", cli::ToJson(posterior.address)},
               {"sampler", arguments.sampler},
               {"chains", run.chains()},
               {"draws", run.draws()},
               {"thin", run.thin()},
               {"monitored_chains", run.monitored_chains()},
               {"warmup_proposals", run.warmup_proposals()},
               {"proposals", run.proposals()},
               {"kept_draws", run.kept_draws()},
               {"effective_samples", run.effective_samples()},
               {"acceptance", run.acceptance()},
               {"divergences", run.divergences()},
               {"step_size", run.step_size()},
               {"leapfrog_steps", run.leapfrog_steps()},
               {"hdi_mass", run.hdi_mass()},
               {"warmup_seconds", run.warmup_seconds()},
               {"sampling_seconds", run.sampling_seconds()}};
  for (const v1::Marginal& each : posterior.marginals) {
    json["parameters"][each.name()] = ToJson(each, run, arguments.draw.plot);
  }
  return json;
}

}  // namespace variate::cli
