// `variate array fill`.
#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

using client::Client;

// Each output goes to the array that `--into` gives it, or else to that of its own name.
absl::StatusOr<std::vector<std::string>> TargetsOf(Client& client, const Draw& draw,
                                                   const std::vector<std::string>& into) {
  ABSL_ASSIGN_OR_RETURN(const auto targets, ParsePairs(into, "--into", "OUTPUT=ARRAY"));
  ABSL_ASSIGN_OR_RETURN(const std::vector<client::Field> fields, client.Describe(draw.source));
  std::vector<std::string> outputs(fields.size());
  std::ranges::transform(fields, outputs.begin(), &client::Field::name);
  std::vector<std::string> names = outputs;
  for (const auto& [output, array] : targets) {
    const auto found = std::ranges::find(outputs, output);
    if (found == outputs.end()) {
      return absl::InvalidArgumentError(absl::StrCat("--into ", output, "=", array,
                                                     " is not allowed: the outputs are ",
                                                     absl::StrJoin(outputs, ", ")));
    }
    names[found - outputs.begin()] = array;
  }
  return names;
}

// Makes the steps after the first. On a stream their ranges are reserved together, and only now, so
// that a refused command moves nothing.
absl::StatusOr<client::Filled> Repeat(Client& client, const Draw& draw, const client::Fill& fill,
                                      uint64_t steps, client::Filled filled) {
  const uint64_t count = filled.range.count;
  client::Range rest = filled.range;
  rest.address.offset += count;
  rest.count = (steps - 1) * count;
  const client::VersionedAddress adjacent = rest.address;
  if (draw.origin.has_stream() && !draw.origin.stream().has_replay_offset()) {
    ABSL_ASSIGN_OR_RETURN(rest.address, client.ReserveRange(draw.origin.stream().id(), rest.count),
                          _ << "the arrays hold step 1 of " << steps);
  }
  // Another client of the stream may have come between.
  const client::CallOptions shown =
      ShowProgress(draw.source.message(), {.address = rest.address != adjacent});
  shown.progress(rest, 0);
  client::VersionedAddress next = rest.address;
  for (uint64_t done = 1; done < steps; ++done, next.offset += count) {
    ABSL_ASSIGN_OR_RETURN(filled, client.FillArrays(draw.source, client::FromAddress(next), fill),
                          _ << "in step " << done + 1 << " of " << steps);
    if (count != 0) shown.progress(rest, done * count);
  }
  return filled;
}

}  // namespace

absl::Status FillArrays(const Context& context, const FillArguments& arguments) {
  DrawArguments named = arguments.draw;
  std::vector<std::string>& words = named.source.words;
  client::Fill fill = {.shape = arguments.shape};
  if (!named.source.program) {
    if (words.size() < 2) {
      return absl::InvalidArgumentError("give an array's name and a distribution, or --program");
    }
    fill.names = {words.front()};
    words.erase(words.begin());
  }
  if (!fill.shape.empty()) named.count = client::ElementsOf(fill.shape);
  ABSL_ASSIGN_OR_RETURN(Draw draw, ParseDraw(named));
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(Resolve(client, draw));
  if (!draw.count) return absl::InvalidArgumentError("--count or --shape is required");
  if (fill.shape.empty()) fill.shape = {*draw.count};
  if (absl::uint128(*draw.count) * arguments.repeat > ~named.offset.value_or(0)) {
    return absl::InvalidArgumentError("the range is too long: it must end at or below 2^64 - 1");
  }
  fill.dtype = draw.dtype;
  if (named.source.program) {
    ABSL_ASSIGN_OR_RETURN(fill.names, TargetsOf(client, draw, arguments.into));
  }

  ABSL_ASSIGN_OR_RETURN(
      client::Filled filled,
      client.FillArrays(draw.source, draw.origin, fill, ShowProgress(draw.source.message())));
  Json report = context.json ? ToJson(filled.range) : Json::object();
  if (arguments.repeat > 1) {
    ABSL_ASSIGN_OR_RETURN(filled, Repeat(client, draw, fill, arguments.repeat, std::move(filled)));
  }
  report["next_offset"] = std::to_string(filled.range.address.offset + filled.range.count);
  report["arrays"] = ToJson(filled.arrays, context.json);
  PrintReport(report, context.json);
  return absl::OkStatus();
}

}  // namespace variate::cli
