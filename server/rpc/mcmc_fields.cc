#include "server/rpc/mcmc_fields.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/arrays/shapes.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"

namespace variate::server {
namespace {

constexpr int kMaxQuantiles = 100;

absl::Status CheckRange(std::string_view field, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  const auto text = [](double number) { return absl::StrFormat("%.10g", number); };
  return NotAllowed(field, text(value), absl::StrCat("be from ", text(least), " to ", text(most)));
}

absl::StatusOr<mcmc::ModelSource::Numbers> ReadData(const Check& check, const std::string& name,
                                                    const v1::ModelData& data, Versions& versions) {
  const std::string field = absl::StrCat("model.data[", Quoted(name), "]");
  mcmc::ModelSource::Numbers numbers = {{data.shape().begin(), data.shape().end()},
                                        {data.values().data(), data.values().size() + size_t{0}}};
  if (!data.has_stored()) {
    ABSL_ASSIGN_OR_RETURN(const uint64_t elements,
                          numbers.shape.empty() ? 1 : CountElements(numbers.shape));
    if (elements == numbers.values.size()) return numbers;
    return NotAllowed("the number of values in " + field, absl::StrCat(numbers.values.size()),
                      absl::StrCat("be the product of its shape, ", elements));
  }
  if (!numbers.shape.empty() || !numbers.values.empty()) {
    return NotAllowed(field + ".stored", Quoted(data.stored().name()),
                      "come without shape and values");
  }
  ABSL_ASSIGN_OR_RETURN(const ArrayStore::Reference reference,
                        ReadReference(field + ".stored.name", data.stored(), check.runtime.limits));
  ABSL_ASSIGN_OR_RETURN(auto readings, check.runtime.arrays.Read(check.tenant, {&reference, 1}));
  versions.emplace(reference.name, readings[0].info.version);
  numbers.shape = readings[0].array.shape;
  numbers.stored = std::move(readings[0].array);
  return numbers;
}

}  // namespace

absl::StatusOr<mcmc::ModelSource> ReadModel(const Check& check, const v1::Model& model,
                                            Versions& versions) {
  if (model.text().empty()) return Missing("model.text");
  mcmc::ModelSource source = {model.text()};
  source.parameters.insert(model.parameters().begin(), model.parameters().end());
  for (const auto& [name, data] : model.data()) {
    ABSL_ASSIGN_OR_RETURN(source.data[name], ReadData(check, name, data, versions));
  }
  return source;
}

absl::StatusOr<mcmc::Settings> ReadSettings(const v1::SamplePosteriorRequest& request) {
  mcmc::Settings settings;
  if (!v1::McmcSampler_IsValid(request.sampler())) {
    return NotAllowed("sampler", absl::StrCat(request.sampler()), "be HMC or ENSEMBLE");
  }
  if (request.sampler() == v1::MCMC_SAMPLER_ENSEMBLE) settings.sampler = mcmc::Sampler::kEnsemble;
  absl::Status status;
  const auto read = [&](std::string_view field, bool is_given, auto value, double least,
                        double most, auto& setting) {
    if (!is_given) return;
    status.Update(CheckRange(field, value, least, most));
    setting = value;
  };
  read("chains", request.has_chains(), request.chains(), 16, 1 << 20, settings.chains);
  read("draws", request.has_draws(), request.draws(), 8, 1e6, settings.draws);
  read("thin", request.has_thin(), request.thin(), 1, 1e5, settings.thin);
  read("warmup", request.has_warmup(), request.warmup(), 1, 100, settings.warmup);
  read("target_acceptance", request.has_target_acceptance(), request.target_acceptance(), 0.5,
       0.999, settings.target_acceptance);
  read("hdi_mass", request.has_hdi_mass(), request.hdi_mass(), 0, 1, settings.hdi_mass);
  read("returned_every", request.has_returned_every(), request.returned_every(), 1, 1e6,
       settings.returned_every);
  status.Update(CheckRange("the number of quantiles", request.quantiles_size(), 0, kMaxQuantiles));
  for (const double each : request.quantiles()) status.Update(CheckRange("quantiles", each, 0, 1));
  ABSL_RETURN_IF_ERROR(status);
  if (request.chains() % 2 != 0)
    return NotAllowed("chains", absl::StrCat(request.chains()), "be even");
  if (settings.target_acceptance && settings.sampler == mcmc::Sampler::kEnsemble) {
    return NotAllowed("target_acceptance", absl::StrCat(*settings.target_acceptance),
                      "be absent for the ensemble, which has no step size");
  }
  if (!request.quantiles().empty()) {
    settings.quantiles.assign(request.quantiles().begin(), request.quantiles().end());
  }
  settings.returned_chains = request.returned_chains();
  return settings;
}

void WriteDiagnostics(const mcmc::Settings& settings, const mcmc::Posterior& posterior,
                      v1::Diagnostics& out) {
  out.set_converged(posterior.problems.empty());
  out.mutable_problems()->Assign(posterior.problems.begin(), posterior.problems.end());
  out.set_sampler(static_cast<v1::McmcSampler>(settings.sampler));
  out.set_chains(posterior.chains);
  out.set_draws(posterior.draws);
  out.set_thin(posterior.thin);
  out.set_monitored_chains(posterior.monitored_chains);
  out.set_warmup_proposals(posterior.warmup_proposals);
  out.set_proposals(posterior.proposals);
  out.set_kept_draws(uint64_t{posterior.chains} * posterior.draws);
  out.set_effective_samples(posterior.effective_samples);
  out.set_acceptance(posterior.acceptance);
  out.set_divergences(posterior.divergences);
  out.set_step_size(posterior.step_size);
  out.set_leapfrog_steps(posterior.leapfrog_steps);
  out.mutable_quantiles()->Assign(settings.quantiles.begin(), settings.quantiles.end());
  out.set_hdi_mass(settings.hdi_mass);
  out.set_warmup_seconds(posterior.warmup_seconds);
  out.set_sampling_seconds(posterior.sampling_seconds);
  out.set_returned_chains(posterior.returned_chains);
  out.set_returned_draws(posterior.returned_draws);
}

void WriteMarginal(const mcmc::Marginal& marginal, v1::Marginal& out) {
  out.set_name(marginal.name);
  out.set_mean(marginal.mean);
  out.set_sd(marginal.sd);
  out.mutable_quantiles()->Assign(marginal.quantiles.begin(), marginal.quantiles.end());
  out.set_hdi_low(marginal.hdi_low);
  out.set_hdi_high(marginal.hdi_high);
  out.set_r_hat(marginal.r_hat);
  out.set_ess_bulk(marginal.ess_bulk);
  out.set_ess_tail(marginal.ess_tail);
  out.set_autocorrelation_time(marginal.autocorrelation_time);
  out.set_mcse_mean(marginal.mcse_mean);
  out.set_mcse_sd(marginal.mcse_sd);
  out.mutable_correlations()->Assign(marginal.correlations.begin(), marginal.correlations.end());
  const auto& [low, high, counts, below, above] = marginal.histogram;
  v1::MarginalHistogram& histogram = *out.mutable_histogram();
  histogram.set_low(low);
  histogram.set_high(high);
  histogram.mutable_counts()->Assign(counts.begin(), counts.end());
  histogram.set_below(below);
  histogram.set_above(above);
}

}  // namespace variate::server
