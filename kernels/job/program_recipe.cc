#include "kernels/job/program_recipe.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "kernels/job/argument_reader.h"
#include "kernels/job/feed.h"
#include "kernels/job/sobol_directions.h"
#include "kernels/program/walk.h"

namespace variate {
namespace {

template <typename... Part>
absl::Status Invalid(const Part&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The place of `name` among things that the program declares.
absl::StatusOr<uint32_t> Find(const auto& declared, std::string_view kind, std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto& each : declared) {
    if (each.name == name) return names.size();
    names.push_back(each.name);
  }
  return Invalid("the program has no ", kind, " ", name, ": it has ",
                 names.empty() ? "none" : absl::StrJoin(names, ", "));
}

// An integer parameter takes a real number that is whole, as 1e6 is.
template <typename T>
std::optional<T> ValueOf(const Argument& argument) {
  const double* real = std::get_if<double>(&argument);
  absl::int128 whole = 0;
  if (real == nullptr) {
    whole = std::visit([](auto x) { return absl::int128(+x); }, argument);
  } else if constexpr (Real<T>) {
    if (std::isfinite(*real) && std::isinf(static_cast<T>(*real))) return std::nullopt;
    return static_cast<T>(*real);
  } else {
    if (!(std::abs(*real) <= 0x1p53) || std::trunc(*real) != *real) return std::nullopt;
    whole = absl::int128(*real);
  }
  if constexpr (!Real<T>) {
    if (whole < +std::numeric_limits<T>::min() || whole > +std::numeric_limits<T>::max()) {
      return std::nullopt;
    }
  }
  return static_cast<T>(whole);
}

absl::StatusOr<uint64_t> Bind(const program::Parameter& parameter, const Arguments& arguments) {
  const auto found = arguments.find(parameter.name);
  if (found == arguments.end()) {
    if (parameter.fallback) return *parameter.fallback;
    return Invalid("the program's parameter ", parameter.name, " is missing: it has no default");
  }
  return VisitType(parameter.type, [&]<typename T>(T) -> absl::StatusOr<uint64_t> {
    if (const std::optional<T> value = ValueOf<T>(found->second)) return program::ToBits(*value);
    return Invalid(parameter.name, " = ", TextOf(found->second), " is not allowed: it must be ",
                   kSame<T, bool> ? "true or false"
                                  : std::format("a {}number from {} to {}", Real<T> ? "" : "whole ",
                                                std::numeric_limits<T>::lowest(),
                                                std::numeric_limits<T>::max()));
  });
}

absl::StatusOr<BoundInput> Bind(const program::Input& input, const ProgramSource& source) {
  const auto found = source.inputs.find(input.name);
  if (found == source.inputs.end()) {
    return Invalid("the program's input ", input.name, " needs an array");
  }
  const Array& array = found->second;
  if (array.dtype != DtypeOf(input.type)) {
    return Invalid("the array for the input ", input.name, " is ", NameOf(array.dtype),
                   ": it must be ", NameOf(DtypeOf(input.type)));
  }
  const auto fits = [](uint64_t size, auto wanted) { return wanted.value_or(size) == size; };
  if (!std::ranges::equal(array.shape, input.shape, fits)) {
    const auto append = [](std::string* text, auto size) {
      absl::StrAppend(text, size ? absl::StrCat(*size) : "any");
    };
    return Invalid("the array for the input ", input.name, " has the shape (",
                   absl::StrJoin(array.shape, ", "), "): it must be (",
                   absl::StrJoin(input.shape, ", ", append), ")");
  }
  BoundInput bound = {.values = array.buffer->bytes().data(), .extents = {}};
  std::ranges::copy(array.shape, bound.extents);
  return bound;
}

unsigned char* Plain(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

}  // namespace

absl::StatusOr<ProgramRecipe> BindProgram(const ProgramSource& source) {
  const program::Program& program = *source.program;
  for (const auto& [name, value] : source.arguments) {
    ABSL_RETURN_IF_ERROR(Find(program.parameters, "parameter", name).status());
  }
  for (const auto& [name, array] : source.inputs) {
    ABSL_RETURN_IF_ERROR(Find(program.inputs, "input", name).status());
  }
  ProgramRecipe recipe;
  recipe.program = source.program;
  recipe.bindings.step_budget = source.step_budget;
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(recipe.bindings.parameters[i],
                          Bind(program.parameters[i], source.arguments));
  }
  ABSL_RETURN_IF_ERROR(CheckFeed(program, source.feed));
  recipe.bindings.inverts = source.feed.inverts();
  if (IsSobol(source.feed.engine)) recipe.bindings.sobol_directions = SobolDirections().data();
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(recipe.bindings.inputs[i], Bind(program.inputs[i], source));
  }
  for (const std::string& name : source.outputs) {
    ABSL_ASSIGN_OR_RETURN(const uint32_t output, Find(program.outputs, "output", name));
    if (std::ranges::count(recipe.outputs, output) > 0) {
      return Invalid("the output ", name, " is named twice");
    }
    recipe.outputs.push_back(output);
  }
  for (uint32_t i = 0; i < program.outputs.size() && source.outputs.empty(); ++i) {
    recipe.outputs.push_back(i);
  }
  for (const uint32_t i : recipe.outputs) {
    const program::Output& output = program.outputs[i];
    recipe.fields.push_back({output.name, DtypeOf(output.type), output.shape});
  }
  return recipe;
}

bool ProgramRecipe::CountsSteps() const {
  bool counts = false;
  ForEachInstruction(program->body,
                     [&](const auto& each) { counts |= each.kind == program::Kind::kStepBudget; });
  return counts;
}

void ProgramRecipe::SendToSlice(const Slice& slice, uint64_t first, Bindings& to) const {
  const Progress& progress = *slice.progress;
  size_t before = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool apart = !progress.arrays.empty();
    const size_t run_bytes = apart ? fields[i].bytes() : slice.plan->sample_bytes();
    std::byte* start =
        apart ? progress.arrays[i] + progress.first_row * run_bytes : slice.values + before;
    to.outputs[outputs[i]] = {Plain(start + first * run_bytes), static_cast<uint32_t>(run_bytes),
                              static_cast<uint32_t>(SizeOf(fields[i].dtype))};
    before += fields[i].bytes();
  }
}

void ProgramRecipe::SendToColumns(std::byte* columns, uint64_t capacity, uint64_t first,
                                  Bindings& to) const {
  for (size_t i = 0; i < fields.size(); ++i) {
    const size_t size = SizeOf(fields[i].dtype);
    to.outputs[outputs[i]] = {Plain(columns + first * size), static_cast<uint32_t>(size),
                              static_cast<uint32_t>(capacity * size)};
    columns += capacity * fields[i].bytes();
  }
}

std::string ProgramRecipe::CauseOf(const FailedRun& failure) const {
  const program::Fault& fault = program->faults[failure.fault];
  std::string details[program::kMaxFaultDetails];
  for (size_t i = 0; i < fault.details.size(); ++i) {
    details[i] = VisitType(fault.details[i], [&]<typename T>(T) {
      return std::format("{}", ops::Canonical(program::FromBits<T>(failure.details[i])));
    });
  }
  std::string message =
      absl::Substitute(fault.message, details[0], details[1], details[2], details[3]);
  if (fault.draw) {
    const program::DrawForm& form = program::DrawForms()[*fault.draw];
    const Refusal refusal = (bindings.inverts ? form.check_inverted : form.check)(failure.details);
    const auto place = std::ranges::find(form.parameters, std::string_view(refusal.parameter),
                                         &FamilyParameter::name);
    message = absl::StrCat(form.name, " as ", NameOf(DtypeOf(form.result)), ": ", refusal.parameter,
                           " = ", details[place - form.parameters.begin()],
                           " is not allowed: it must ", refusal.requirement);
  }
  return message;
}

absl::Status ProgramRecipe::Describe(const FailedRun& failure, const Slice& slice,
                                     uint64_t run) const {
  return absl::OutOfRangeError(absl::StrCat(
      "line ", program->faults[failure.fault].line, ": ", CauseOf(failure), " (first at offset ",
      slice.address.offset + run, ", row ", slice.progress->first_row + run, ")"));
}

}  // namespace variate
