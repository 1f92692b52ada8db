#include "kernels/job/argument_reader.h"

#include <algorithm>
#include <format>
#include <string>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/job/array_numbers.h"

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

bool ArgumentReader::Has(std::string_view name) {
  if (source_.arguments.contains(name) || source_.lists.contains(name)) return true;
  names_.push_back(name);
  return false;
}

int64_t ArgumentReader::Whole(std::string_view name, int64_t least, int64_t most) {
  const std::optional<absl::int128> value = Integer(name);
  if (value && *value >= least && *value <= most) return static_cast<int64_t>(*value);
  Refuse(name, value ? absl::StrCat("be from ", least, " to ", most) : "be given");
  return least;
}

int64_t ArgumentReader::Items(std::string_view name, int64_t most) {
  if (population() == nullptr) return Whole(name, 1, most);
  const auto size = static_cast<int64_t>(ElementsOf(*population()));
  if (size >= 1 && size <= most) return size;
  Fail(name, absl::StrCat("has ", size, " elements"), absl::StrCat("have from 1 to ", most));
  return 1;
}

std::span<const double> ArgumentReader::List(std::string_view name, size_t most) {
  names_.push_back(name);
  const auto found = source_.lists.find(name);
  if (found == source_.lists.end()) {
    Refuse(name, "be given");
  } else if (found->second->empty() || found->second->size() > most) {
    Refuse(name, absl::StrCat("have from 1 to ", most));
  } else {
    return *found->second;
  }
  return {};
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
  std::string finding = "is missing";
  if (const auto found = source_.arguments.find(name); found != source_.arguments.end()) {
    finding = absl::StrCat("= ", TextOf(found->second), " is not allowed");
  } else if (const auto list = source_.lists.find(name); list != source_.lists.end()) {
    finding = absl::StrCat("with these ", list->second->size(), " numbers is not allowed");
  }
  Fail(name, finding, requirement);
}

void ArgumentReader::RefuseElement(std::string_view name, size_t index,
                                   std::string_view requirement) {
  if (!status_.ok()) return;
  const double element = source_.lists.find(name)->second->at(index);
  Fail(absl::StrCat(name, "[", index, "]"), absl::StrCat("= ", TextOf(element), " is not allowed"),
       requirement);
}

void ArgumentReader::Fail(std::string_view name, std::string_view finding,
                          std::string_view requirement) {
  if (!status_.ok()) return;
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
