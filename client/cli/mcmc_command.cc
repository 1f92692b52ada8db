#include "client/cli/mcmc_command.h"

#include <algorithm>
#include <format>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/mcmc_report.h"
#include "client/cli/model_data.h"
#include "client/cli/output_file.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/cli/value_formats.h"
#include "client/cpp/file_writer.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"
#include "variate/client/mcmc.h"

namespace variate::cli {
namespace {

absl::Status WriteDraws(const client::Posterior& posterior, OutputFile& file) {
  std::string text = "chain,draw";
  for (const v1::Marginal& each : posterior.marginals) absl::StrAppend(&text, ",", each.name());
  const size_t width = posterior.marginals.size();
  const size_t draws = posterior.diagnostics.returned_draws();
  for (size_t row = 0; row < posterior.draws.size() / width; ++row) {
    absl::StrAppend(&text, "\n", row / draws, ",", row % draws);
    for (size_t j = 0; j < width; ++j) text += std::format(",{}", posterior.draws[row * width + j]);
  }
  ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), text + "\n"));
  return file.Commit();
}

absl::Status Evaluate(const Context& context, const McmcArguments& arguments, v1::Model model) {
  v1::EvaluateDensityRequest request;
  *request.mutable_model() = std::move(model);
  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const v1::EvaluateDensityResponse described,
                        client.EvaluateDensity(request));
  std::vector<client::Field> unknowns;
  for (const v1::Field& field : described.fields()) {
    unknowns.push_back(
        {.name = field.name(), .shape = {field.shape().begin(), field.shape().end()}});
  }
  const TableOptions options = {.expected = ColumnNames(unknowns),
                                .decimal_mark = arguments.table.decimal_mark};
  v1::Model holder;
  ABSL_RETURN_IF_ERROR(ReadArray("", *arguments.at, options, holder));
  const v1::ModelData& points = holder.data().at("");
  const int width = static_cast<int>(options.expected.size());
  if (points.values().empty() ||
      std::cmp_not_equal(points.values_size(), points.shape(0) * width)) {
    return absl::InvalidArgumentError(absl::StrCat(*arguments.at, " must have rows of ", width,
                                                   " numbers, one for each unknown"));
  }
  *request.mutable_points() = points.values();
  request.set_gradient(context.json);
  ABSL_ASSIGN_OR_RETURN(const v1::EvaluateDensityResponse found,
                        client.EvaluateDensity(std::move(request)));
  if (!context.json) {
    for (const double each : found.log_densities()) PrintLine(std::format("{}", each));
    return absl::OkStatus();
  }
  Json json = {{"log_densities", ListOf(found.log_densities())}};
  for (auto row = found.gradients().begin(); row != found.gradients().end(); row += width) {
    json["gradients"].push_back(std::vector(row, row + width));
  }
  PrintReport(json, /*as_json=*/true);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> Mcmc(const Context& context, const McmcArguments& arguments) {
  v1::SamplePosteriorRequest request;
  ABSL_ASSIGN_OR_RETURN(*request.mutable_model(), ReadModel(arguments));
  if (arguments.at) {
    ABSL_RETURN_IF_ERROR(Evaluate(context, arguments, request.model()));
    return true;
  }
  ABSL_ASSIGN_OR_RETURN(*request.mutable_origin(), ParseOrigin(arguments.draw));
  if (arguments.sampler == "ensemble") request.set_sampler(v1::MCMC_SAMPLER_ENSEMBLE);
  if (arguments.chains) request.set_chains(*arguments.chains);
  if (arguments.draws) request.set_draws(*arguments.draws);
  if (arguments.thin) request.set_thin(*arguments.thin);
  if (arguments.warmup) request.set_warmup(*arguments.warmup);
  if (arguments.target_acceptance) request.set_target_acceptance(*arguments.target_acceptance);
  if (arguments.hdi_mass) request.set_hdi_mass(*arguments.hdi_mass);
  if (arguments.output_every) request.set_returned_every(*arguments.output_every);
  request.mutable_quantiles()->Assign(arguments.quantiles.begin(), arguments.quantiles.end());
  std::optional<OutputFile> file;
  if (arguments.output) {
    request.set_returned_chains(arguments.output_chains);
    ABSL_ASSIGN_OR_RETURN(OutputFile opened, OutputFile::Open(arguments.output));
    file.emplace(std::move(opened));
  }

  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(
      const client::Posterior posterior,
      client.SamplePosterior(std::move(request),
                             ShowProgress({}, {.address = false, .rate = false})));
  if (!context.json) {
    const client::VersionedAddress& address = posterior.address;
    PrintNote(absl::StrCat("address: --seed ", address.seed, " --subsequence ", address.subsequence,
                           " --offset ", address.offset));
  }
  if (file) {
    ABSL_RETURN_IF_ERROR(WriteDraws(posterior, *file));
  }
  if (context.json) {
    PrintReport(ToJson(posterior, arguments), /*as_json=*/true);
  } else {
    PrintSummary(posterior, arguments);
  }
  for (const std::string& problem : posterior.diagnostics.problems()) {
    PrintNote("variate: not converged: " + problem);
  }
  return posterior.diagnostics.converged();
}

}  // namespace variate::cli
