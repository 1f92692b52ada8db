#include "kernels/job/per_sample.h"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/job/argument_reader.h"
#include "kernels/job/array_numbers.h"
#include "kernels/job/registry.h"
#include "kernels/program/ir.h"

namespace variate {
namespace {

using program::DrawForm;

std::string_view TypeOf(Dtype dtype) {
  constexpr std::string_view kTypes[] = {"float", "double", "int", "long", "uint", "ulong"};
  return kTypes[static_cast<uint32_t>(dtype) - 1];
}

// The narrowest of the three widest types that holds it.
std::string_view TypeOf(const Argument& scalar) {
  const auto* integer = std::get_if<absl::int128>(&scalar);
  return integer == nullptr ? "double" : *integer < 0 ? "long" : "ulong";
}

}  // namespace

bool PerSample::Serves(const std::string& distribution) {
  return std::ranges::count(program::DrawForms(), distribution, &DrawForm::name) > 0;
}

absl::StatusOr<PerSample> PerSample::Make(const DistributionSource& source, const Arrays& arrays) {
  const auto form = std::ranges::find_if(program::DrawForms(), [&](const DrawForm& each) {
    const Dtype dtype = DtypeOf(each.result);
    return each.name == source.name && source.dtype.value_or(dtype) == dtype;
  });
  // The registry words the refusal of a dtype.
  if (form == program::DrawForms().end()) return PrepareDistribution(source).status();
  PerSample made;
  made.form_ = &*form;
  made.feed_ = source.feed;
  const auto has = [&](const char* name) {
    return arrays.contains(name) || source.arguments.contains(name);
  };
  if (made.DrawsIntegers() && has("low") != has("high")) {
    made.parameters_.push_back({.name = "low", .scalar = absl::int128(0)});
    ABSL_RETURN_IF_ERROR(made.Add(has("low") ? "low" : "high", source, arrays));
  } else {
    for (const FamilyParameter& parameter : form->parameters) {
      ABSL_RETURN_IF_ERROR(made.Add(std::string(parameter.name), source, arrays));
    }
  }
  if (const auto found = source.arguments.find("endpoint"); found != source.arguments.end()) {
    made.endpoint_ = found->second == Argument(true);
  }
  for (const auto& [name, array] : arrays) {
    const uint64_t size = ElementsOf(array);
    std::string_view requirement;
    if (std::ranges::count(made.parameters_, name, &Parameter::name) == 0) {
      requirement = "name a parameter that is a number";
    } else if (size == 0 || made.rows_ % size != 0) {
      requirement = "have a size above 0 that divides the largest array's";
    } else if (made.DrawsIntegers() && IsReal(array.dtype)) {
      requirement = "hold integers";
    } else {
      continue;
    }
    return absl::InvalidArgumentError(absl::StrCat(made.Subject(), name, ", an array of ", size,
                                                   " ", NameOf(array.dtype),
                                                   ", is not allowed: it must ", requirement));
  }
  made.WriteText();
  return made;
}

bool PerSample::DrawsIntegers() const { return form_->name == "integers"; }

std::string PerSample::Subject() const {
  return absl::StrCat(form_->name, " as ", NameOf(DtypeOf(form_->result)), ": ");
}

absl::Status PerSample::Add(const std::string& name, const DistributionSource& source,
                            const Arrays& arrays) {
  if (const auto array = arrays.find(name); array != arrays.end()) {
    parameters_.push_back({.name = name, .array = array->second});
    parameters_.back().array.shape = {ElementsOf(array->second)};
    rows_ = std::max(rows_, ElementsOf(array->second));
  } else if (const auto scalar = source.arguments.find(name); scalar != source.arguments.end()) {
    parameters_.push_back({.name = name, .scalar = scalar->second});
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat(Subject(), name, " is missing: it must be given"));
  }
  return absl::OkStatus();
}

void PerSample::WriteText() {
  std::vector<std::string> operands;
  for (const Parameter& parameter : parameters_) {
    const std::string name = absl::StrCat("p", operands.size());
    if (parameter.array.buffer == nullptr) {
      text_ += std::format("param {} {};\n", TypeOf(parameter.scalar), name);
      operands.push_back(name);
    } else {
      text_ += std::format("input {} {}[];\n", TypeOf(parameter.array.dtype), name);
      operands.push_back(std::format("{0}[row < len({0}) ? row : row % len({0})]", name));
    }
  }
  const Dtype dtype = DtypeOf(form_->result);
  const bool narrow = SizeOf(dtype) == 4;
  if (DrawsIntegers()) {
    // In unsigned words, where a range of all the dtype's values has the size 0.
    text_ += std::format(
        "{0} low = {0}({1}), size = {0}({2}) - low + {3}u;\n"
        "output {4} y = {4}(low + (size == 0 ? {5}() : integers(size)));\n",
        narrow ? "uint" : "ulong", operands[0], operands[1], endpoint_ ? 1 : 0, TypeOf(dtype),
        narrow ? "bits32" : "bits");
  } else {
    const char* suffix = IsReal(dtype) ? "f" : "32";
    text_ += std::format("output {} y = {}{}({});\n", TypeOf(dtype), form_->name,
                         narrow ? suffix : "", absl::StrJoin(operands, ", "));
  }
}

ProgramSource PerSample::SourceFor(const program::Program& program) const {
  // A distribution's values have no name.
  auto unnamed = std::make_shared<program::Program>(program);
  unnamed->outputs.front().name.clear();
  ProgramSource source = {.program = std::move(unnamed), .feed = feed_};
  if (!DrawsIntegers() && !feed_.inverts()) source.only_draw = form_->name;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (const Parameter& parameter = parameters_[i]; parameter.array.buffer == nullptr) {
      source.arguments.emplace(absl::StrCat("p", i), parameter.scalar);
    } else {
      source.inputs.emplace(absl::StrCat("p", i), parameter.array);
    }
  }
  return source;
}

// `check` takes a row's parameters as T.
template <typename T>
absl::Status PerSample::CheckRowsAs(Backend& backend, auto check) const {
  const size_t chunk = std::min<uint64_t>(rows_, 1 << 16);
  std::vector<std::vector<T>> columns;
  columns.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    columns.emplace_back(chunk,
                         std::visit([](auto x) { return static_cast<T>(+x); }, parameter.scalar));
  }
  for (uint64_t first = 0; first < rows_; first += chunk) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (parameters_[i].array.buffer == nullptr) continue;
      ABSL_RETURN_IF_ERROR(
          ReadNumbers(backend, parameters_[i].array, first, std::span(columns[i])));
    }
    for (size_t row = 0; row < chunk; ++row) {
      std::array<T, program::kMaxFaultDetails> values = {};
      for (size_t i = 0; i < columns.size(); ++i) values[i] = columns[i][row];
      const Refusal refusal = check(values);
      if (!refusal) continue;
      // The fault may lie in how several go together, so the arrays among the others are named too.
      std::string culprit;
      std::string others;
      for (size_t i = columns.size(); i-- > 0;) {
        const auto& [name, array, scalar] = parameters_[i];
        const std::string index =
            array.buffer ? absl::StrCat("[", (first + row) % array.shape[0], "]") : "";
        const std::string stated = absl::StrCat(name, index, " = ", TextOf(values[i]));
        if (name == refusal.parameter && culprit.empty()) {
          culprit = stated;
        } else if (array.buffer) {
          absl::StrAppend(&others, others.empty() ? " with " : " and ", stated);
        }
      }
      return absl::InvalidArgumentError(absl::StrCat(Subject(), culprit, " is not allowed", others,
                                                     ": it must ", refusal.requirement));
    }
  }
  return absl::OkStatus();
}

absl::Status PerSample::CheckRows(Backend& backend) const {
  if (!DrawsIntegers()) {
    return CheckRowsAs<double>(backend, [&](const auto& values) {
      return form_->check(std::bit_cast<std::array<uint64_t, program::kMaxFaultDetails>>(values));
    });
  }
  return CheckRowsAs<absl::int128>(backend, [&](const auto& bounds) {
    return CheckIntegers(DtypeOf(form_->result), bounds[0], bounds[1] - (endpoint_ ? 0 : 1),
                         parameters_[1].name.c_str());
  });
}

}  // namespace variate
