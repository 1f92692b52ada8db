#include "server/rpc/program_plans.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/job/recipe.h"
#include "kernels/program/ir.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"

namespace variate::server {
namespace {

absl::StatusOr<Argument> ReadNumber(const std::string& name, const v1::Number& number) {
  switch (number.value_case()) {
    case v1::Number::kReal:
      return Argument(number.real());
    case v1::Number::kInteger:
      return Argument(absl::int128(number.integer()));
    case v1::Number::kUnsignedInteger:
      return Argument(absl::int128(number.unsigned_integer()));
    case v1::Number::kTruth:
      return Argument(number.truth());
    default:
      return Missing("the value of the parameter " + Quoted(name));
  }
}

absl::Status ReadInputs(const Check& check, const v1::Program& asked, ProgramSource& source,
                        Versions& versions) {
  const std::vector<program::Input>& inputs = source.program->inputs;
  for (const auto& [name, reference] : asked.inputs()) {
    // Binding refuses a misspelt name, which says more than that the right one has no array.
    if (std::ranges::count(inputs, name, &program::Input::name) == 0) {
      return BindProgram({.program = source.program, .inputs = {{name, Array()}}}).status();
    }
  }
  std::vector<ArrayStore::Reference> references;
  for (const program::Input& input : inputs) {
    ArrayStore::Reference& reference = references.emplace_back(input.name);
    if (const auto given = asked.inputs().find(input.name); given != asked.inputs().end()) {
      ABSL_ASSIGN_OR_RETURN(reference,
                            ReadReference("inputs.name", given->second, check.runtime.limits));
    }
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<ArrayStore::Reading> readings,
                        check.runtime.arrays.Read(check.tenant, references));
  for (size_t i = 0; i < inputs.size(); ++i) {
    versions.emplace(inputs[i].name, readings[i].info.version);
    source.inputs.emplace(inputs[i].name, std::move(readings[i].array));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Plan>> PrepareNew(Check& check, const Job& job) {
  // A mistake is reported without a wait for the compiler.
  ABSL_RETURN_IF_ERROR(MakeRecipe(job).status());
  if (!check.may_compile) return check.Defer(Check::Wait::kCompiler);
  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<std::shared_ptr<const Plan>> plan = check.runtime.backend.Prepare(job);
  check.runtime.metrics.CountCompilation(std::chrono::steady_clock::now() - start);
  if (absl::IsInvalidArgument(plan.status())) return WithReason(plan.status(), "PROGRAM_INVALID");
  return plan;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> PlanProgram(Check& check, const v1::Program& asked,
                                                        const Feed& feed, Sink sink,
                                                        Versions& versions) {
  Runtime& runtime = check.runtime;
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<CachedProgram> cached,
                        runtime.programs.Get(asked.text()));
  ProgramSource source = {.program = cached->program,
                          .outputs = {asked.outputs().begin(), asked.outputs().end()},
                          .step_budget = runtime.limits.program_steps,
                          .feed = feed};
  for (const auto& [name, number] : asked.parameters()) {
    ABSL_ASSIGN_OR_RETURN(source.arguments[name], ReadNumber(name, number));
  }
  ABSL_RETURN_IF_ERROR(ReadInputs(check, asked, source, versions));
  return PrepareProgram(check, *cached, {std::move(source), std::move(sink)});
}

absl::StatusOr<std::shared_ptr<const Plan>> PrepareProgram(Check& check, CachedProgram& cached,
                                                           const Job& job) {
  Runtime& runtime = check.runtime;
  ABSL_ASSIGN_OR_RETURN(std::shared_ptr<const Plan> plan,
                        runtime.programs.IsCompiled(cached)
                            ? check.OrDefer(runtime.backend.Prepare(job, check.effort()))
                            : PrepareNew(check, job));
  runtime.programs.NotePrepared(cached);
  runtime.metrics.CountProgramJob();
  return plan;
}

}  // namespace variate::server
