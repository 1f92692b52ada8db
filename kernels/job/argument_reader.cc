#include "kernels/job/argument_reader.h"

#include <algorithm>
#include <format>
#include <string>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace variate {

std::string TextOf(const Argument& argument) {
  return std::visit(absl::Overload([](absl::int128 integer) { return absl::StrCat(integer); },
                                   [](auto other) { return std::format("{}", other); }),
                    argument);
}

template <typename T>
std::optional<T> ArgumentReader::Read(std::string_view name, const char* requirement) {
  names_.push_back(name);
  const auto found = source_.arguments.find(name);
  if (found == source_.arguments.end()) return std::nullopt;
  if (const T* value = std::get_if<T>(&found->second)) return *value;
  Refuse(name, requirement);
  return std::nullopt;
}

double ArgumentReader::Real(std::string_view name) {
  const auto found = source_.arguments.find(name);
  if (found != source_.arguments.end() && std::holds_alternative<absl::int128>(found->second)) {
    return static_cast<double>(Integer(name).value_or(0));
  }
  const std::optional<double> value = Read<double>(name, "be a real number");
  if (!value) Refuse(name, "be given");
  return value.value_or(0);
}

std::optional<absl::int128> ArgumentReader::Integer(std::string_view name) {
  return Read<absl::int128>(name, "be an integer");
}

bool ArgumentReader::Flag(std::string_view name) {
  return Read<bool>(name, "be true or false").value_or(false);
}

void ArgumentReader::Refuse(const Refusal& refusal) {
  if (refusal) Refuse(refusal.parameter, refusal.requirement);
}

void ArgumentReader::Refuse(std::string_view name, std::string_view requirement) {
  if (!status_.ok()) return;
  std::string finding = "is missing";
  if (const auto found = source_.arguments.find(name); found != source_.arguments.end()) {
    finding = absl::StrCat("= ", TextOf(found->second), " is not allowed");
  }
  status_ = absl::InvalidArgumentError(absl::StrCat(source_.name, " as ", NameOf(dtype_), ": ",
                                                    name, " ", finding, ": it must ", requirement));
}

absl::Status ArgumentReader::Finish() const {
  for (const auto& [name, value] : source_.arguments) {
    if (std::ranges::find(names_, name) == names_.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat(source_.name, " has no parameter ", name, ": it has ",
                       names_.empty() ? "none" : absl::StrJoin(names_, ", ")));
    }
  }
  return status_;
}

}  // namespace variate
