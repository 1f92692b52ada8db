#include "kernels/mcmc/bound_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernels/program/compile.h"
#include "kernels/program/local_bytes.h"
#include "kernels/program/typed_tree.h"

namespace variate::mcmc {
namespace {

// One gradient goes over all the data, so it may take this many of a program's budgets.
constexpr uint64_t kBudgets = 20;
// The model's own limit leaves room for its gradient and its unrolled loops.
constexpr uint64_t kMaxLinkedInstructions = 5 * program::kMaxInstructions;

std::string Datum(const program::Input& input, std::span<const double> values, size_t i) {
  return absl::StrCat("element ", i, " of the data '", input.name, "' is ", values[i]);
}

absl::Status CheckValues(const program::Input& input, std::span<const double> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const bool fits = VisitDtype(DtypeOf(input.type), [x = values[i]]<typename T>(T) {
      const auto kept = static_cast<double>(ops::Cast<T>(x));
      return Real<T> ? std::isfinite(kept) == std::isfinite(x) : kept == x;
    });
    if (fits) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(Datum(input, values, i), ", which is no ", NameOf(input.type)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BoundModel> BoundModel::Bind(const ModelSource& source, program::Scale scale,
                                            Runner& runner) {
  program::Data data;
  for (const auto& [name, numbers] : source.data) {
    program::Datum& datum = data[name] = {numbers.shape};
    if (numbers.stored) datum.stored = static_cast<program::Type>(numbers.stored->dtype);
    if (numbers.shape.empty()) datum.number = numbers.values[0];
  }
  for (const auto& [name, number] : source.parameters) data[name] = {.number = number};
  ABSL_ASSIGN_OR_RETURN(program::Model model, program::Model::Compile(source.text, data, scale));
  for (const auto& [name, number] : source.parameters) {
    if (std::ranges::count(model.parameters(), name) > 0) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the model has no param ", name, ": it has ",
        model.parameters().empty() ? "none" : absl::StrJoin(model.parameters(), ", ")));
  }

  BoundModel bound(std::move(model));
  bound.step_budget_ =
      std::min<uint64_t>(kBudgets * runner.step_budget(), program::kMostStepBudget);
  for (const program::Input& input : bound.model_.inputs()) {
    const ModelSource::Numbers& numbers = source.data.at(input.name);
    Array& array = bound.data_[program::LinkedName(input.name)];
    if (numbers.stored) {
      array = *numbers.stored;
      continue;
    }
    ABSL_RETURN_IF_ERROR(CheckValues(input, numbers.values));
    for (size_t i = 0; i < numbers.values.size() && bound.odd_datum_.empty(); ++i) {
      if (!std::isfinite(numbers.values[i])) bound.odd_datum_ = Datum(input, numbers.values, i);
    }
    ABSL_ASSIGN_OR_RETURN(array, runner.Allocate(DtypeOf(input.type), numbers.shape));
    ABSL_RETURN_IF_ERROR(WriteNumbers(runner, numbers.values, array));
  }
  return bound;
}

absl::StatusOr<std::shared_ptr<const program::Program>> BoundModel::Link(
    std::string_view text, const program::Program* callee) const {
  if (callee != nullptr && callee->expected_steps > step_budget_ && model_.counts_all_loops()) {
    return absl::InvalidArgumentError(
        absl::StrCat("one evaluation of the model takes ", callee->expected_steps,
                     " steps or more, and the limit is ", step_budget_, ", which is ", kBudgets,
                     " times the server's --max-program-steps"));
  }
  absl::Status too_large = absl::InvalidArgumentError(absl::StrCat(
      "the model is too large: with the sampler's, its arrays may take ", program::kMaxModelBytes,
      " bytes, and it may have ", kMaxLinkedInstructions, " instructions"));
  auto linked =
      program::Compile(absl::StrCat("const int D = ", model_.dimensions(), ";\n",
                                    absl::StrReplaceAll(text, {{"real", NameOf(model_.type())}})),
                       {.linked = callee,
                        .counts_steps = !model_.counts_all_loops(),
                        .max_instructions = kMaxLinkedInstructions,
                        .max_local_bytes = program::kMaxModelBytes});
  if (!linked.ok()) return too_large;
  if (LocalBytes(**linked) > program::kMaxModelBytes) return too_large;
  return linked;
}

ProgramSource BoundModel::SourceOf(std::shared_ptr<const program::Program> program, Arrays inputs,
                                   std::vector<std::string> outputs) const {
  inputs.insert(data_.begin(), data_.end());
  std::erase_if(inputs, [&](const auto& each) {
    return std::ranges::count(program->inputs, each.first, &program::Input::name) == 0;
  });
  return {.program = std::move(program),
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .step_budget = step_budget_};
}

absl::Status WriteNumbers(Runner& runner, std::span<const double> values, const Array& array) {
  if (values.empty()) return absl::OkStatus();
  return VisitDtype(array.dtype, [&]<typename T>(T) {
    std::vector<T> converted(values.size());
    std::ranges::transform(values, converted.begin(), ops::Cast<T, double>);
    return runner.backend().Write(std::as_bytes(std::span(converted)),
                                  array.buffer->bytes().data());
  });
}

absl::StatusOr<std::vector<double>> ReadNumbers(Runner& runner, const Runs& runs) {
  return VisitDtype(runs.plan->dtype(), [&]<typename T>(T) -> absl::StatusOr<std::vector<double>> {
    std::vector<T> values(runs.count * runs.plan->columns());
    ABSL_RETURN_IF_ERROR(runner.Read(runs, std::as_writable_bytes(std::span(values))));
    return std::vector<double>(values.begin(), values.end());
  });
}

}  // namespace variate::mcmc
