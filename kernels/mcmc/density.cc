#include "kernels/mcmc/density.h"

#include <string_view>
#include <utility>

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
  if (points.size() % model.dimensions() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("points has ", points.size(), " numbers: it must have a multiple of ",
                     model.dimensions(), ", the number of the model's unknowns"));
  }
  ABSL_ASSIGN_OR_RETURN(
      Target target, Target::Whole(runner, bound, gradient ? model.Gradient() : model.Density()));
  Evaluation evaluation = {FieldsOf(model.Quantities()), std::move(target), {}};
  evaluation.unknowns.resize(model.unknowns());
  if (points.empty()) return evaluation;
  evaluation.runs.count = points.size() / model.dimensions();
  ABSL_ASSIGN_OR_RETURN(
      const auto program,
      evaluation.target.Link(
          bound, absl::StrCat(kText, gradient ? "output real slope[D]; model(point, value, slope);"
                                              : "model(point, value);")));
  ABSL_ASSIGN_OR_RETURN(const Array array, runner.Allocate(bound.dtype(), {evaluation.runs.count,
                                                                           model.dimensions()}));
  ABSL_RETURN_IF_ERROR(WriteNumbers(runner, points, array));
  ABSL_RETURN_IF_ERROR(evaluation.target.Prepare(bound));
  Arrays inputs = evaluation.target.inputs();
  inputs["points"] = array;
  ABSL_ASSIGN_OR_RETURN(
      evaluation.runs.plan,
      runner.backend().Prepare({bound.SourceOf(program, std::move(inputs)), ValuesSink()}));
  return evaluation;
}

absl::StatusOr<std::vector<double>> Evaluation::Run(Runner& runner) const {
  if (runs.plan == nullptr) return std::vector<double>();
  ABSL_RETURN_IF_ERROR(target.Start());
  return ReadNumbers(runner, runs);
}

}  // namespace variate::mcmc
