#include "kernels/mcmc/density.h"

#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/mcmc/digest.h"

namespace variate::mcmc {
namespace {

constexpr std::string_view kText = R"(
input real points[][D];
output real value;
real point[D];
for (int j = 0; j < D; ++j) point[j] = points[row][j];
)";

}  // namespace

absl::StatusOr<Evaluation> PrepareEvaluation(Runner& runner, const ModelSource& source,
                                             std::span<const double> points, bool gradient) {
  ABSL_ASSIGN_OR_RETURN(const BoundModel bound,
                        BoundModel::Bind(source, program::Scale::kNatural, runner));
  const program::Model& model = bound.model();
  if (points.empty() || points.size() % model.dimensions() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("points has ", points.size(), " numbers: it must have one or more points of ",
                     model.dimensions(), ", the number of the model's unknowns"));
  }
  Evaluation evaluation;
  evaluation.unknowns = FieldsOf(model.Quantities());
  evaluation.unknowns.resize(model.unknowns());
  evaluation.runs.count = points.size() / model.dimensions();
  ABSL_ASSIGN_OR_RETURN(
      const auto program,
      bound.Link(absl::StrCat(kText, gradient ? "output real slope[D]; model(point, value, slope);"
                                              : "model(point, value);"),
                 gradient ? model.Gradient() : model.Density()));
  ABSL_ASSIGN_OR_RETURN(const Array array, runner.Allocate(bound.dtype(), {evaluation.runs.count,
                                                                           model.dimensions()}));
  ABSL_RETURN_IF_ERROR(WriteNumbers(runner, points, array));
  ABSL_ASSIGN_OR_RETURN(
      evaluation.runs.plan,
      runner.backend().Prepare({bound.SourceOf(program, {{"points", array}}), ValuesSink()}));
  return evaluation;
}

}  // namespace variate::mcmc
