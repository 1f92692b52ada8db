#include "kernels/job/feed.h"

#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/job/families.h"
#include "kernels/program/ir.h"
#include "kernels/program/walk.h"
#include "variate/distributions/inverted.h"
#include "variate/engines/sobol.h"

namespace variate {
namespace {

std::set<std::string_view> NamesThatInvert(bool in_programs) {
  std::set<std::string_view> names;
  if (!in_programs) names.insert("categorical");
  ForEachForm([&]<typename Form>(const auto& family, Form) {
    using Distribution = typename Form::type;
    if (in_programs ? InvertsDirectly<Distribution> : Invertible<Distribution>) {
      names.insert(family.name);
    }
  });
  return names;
}

absl::Status Refuse(std::string_view what, const Feed& feed,
                    const std::set<std::string_view>& allowed) {
  const char* how = IsSobol(feed.engine)             ? "on a Sobol engine"
                    : feed.engine == Engine::kXorwow ? "on the engine xorwow"
                                                     : "with inversion";
  return absl::InvalidArgumentError(
      absl::StrCat(what, " is not allowed ", how, ": it must be ", absl::StrJoin(allowed, ", ")));
}

}  // namespace

absl::Status CannotInvert(std::string_view name, const Feed& feed) {
  return Refuse(name, feed, NamesThatInvert(false));
}

absl::Status CheckDimensions(const Feed& feed) {
  if (!feed.dimensions) return absl::OkStatus();
  if (IsSobol(feed.engine) && *feed.dimensions >= 1 && *feed.dimensions <= kSobolDimensions) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("dimensions = ", *feed.dimensions, " is not allowed: it must be from 1 to ",
                   kSobolDimensions, ", and come with the engine sobol or scrambled_sobol"));
}

absl::Status CheckFeed(const program::Program& program, const Feed& feed) {
  if (feed.dimensions) {
    return absl::InvalidArgumentError(
        "dimensions is not allowed in a program or with arrays: there, each draw takes the next "
        "one");
  }
  if (!feed.inverts()) return absl::OkStatus();
  if (feed.engine == Engine::kXorwow) {
    return absl::InvalidArgumentError(
        "the engine xorwow is not allowed in a program or with arrays, since it has one word for a "
        "sample: it must be philox, sobol or scrambled_sobol");
  }
  const std::set<std::string_view> allowed = NamesThatInvert(true);
  absl::Status status;
  ForEachInstruction(program.body, [&](const program::Instruction& each) {
    if (each.kind != program::Kind::kDraw) return;
    const std::string_view name = program::DrawForms()[each.index].name;
    if (allowed.contains(name)) return;
    status.Update(Refuse(absl::StrCat("a program's draw from ", name), feed, allowed));
  });
  return status;
}

}  // namespace variate
