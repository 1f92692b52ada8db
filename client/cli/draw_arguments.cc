#include "client/cli/draw_arguments.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/names.h"
#include "client/cli/table.h"
#include "variate/client/engines.h"

namespace variate::cli {
namespace {

// "@FILE" and "array:NAME" stand for many numbers.
absl::StatusOr<client::Argument> ParseParameter(const std::string& name, std::string_view value) {
  if (absl::ConsumePrefix(&value, "array:")) {
    return client::Argument(name, client::Stored{std::string(value)});
  }
  if (!absl::ConsumePrefix(&value, "@")) return client::Argument(name, std::string(value));
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(std::string(value)),
                        _.SetPrepend() << name << ": ");
  const NpyArray& array = table.array;
  return client::Argument(
      name, client::Values(array.dtype, array.values.data(), client::ElementsOf(array.shape)));
}

absl::StatusOr<client::Source> ParseUntypedSource(const SourceArguments& arguments) {
  std::vector<std::string> words = arguments.words;
  if (arguments.array) {
    if (words.empty()) return client::Elements(*arguments.array);
    return absl::InvalidArgumentError(absl::StrCat(words[0], " is not allowed with --from-array"));
  }
  if (!arguments.program) {
    if (words.empty()) return absl::InvalidArgumentError("a distribution or --program is required");
    if (words[0].ends_with(".vc")) {
      return absl::InvalidArgumentError(
          absl::StrCat(words[0], " is not a distribution: give it as --program ", words[0]));
    }
    words.erase(words.begin());
  }
  ABSL_ASSIGN_OR_RETURN(const auto values, ParsePairs(words, "parameter", "NAME=VALUE"));
  std::vector<client::Argument> parameters;
  parameters.reserve(values.size());
  for (const auto& [name, value] : values) {
    if (arguments.program) {
      parameters.emplace_back(name, value);
      continue;
    }
    ABSL_ASSIGN_OR_RETURN(client::Argument parameter, ParseParameter(name, value));
    parameters.push_back(std::move(parameter));
  }
  if (!arguments.program) return client::Distribution(arguments.words[0], parameters);
  ABSL_ASSIGN_OR_RETURN(const auto inputs, ParsePairs(arguments.bind, "--bind", "INPUT=ARRAY"));
  return client::ProgramFile(*arguments.program, {parameters, inputs, arguments.select});
}

absl::StatusOr<std::optional<uint64_t>> RowsOfFirstInput(client::Client& client,
                                                         const client::Source& program) {
  ABSL_ASSIGN_OR_RETURN(const v1::CheckProgramResponse checked, client.CheckProgram(program));
  if (checked.inputs().empty()) return std::nullopt;
  const std::string& input = checked.inputs(0).name();
  const auto& bound = program.message().program().inputs();
  ABSL_ASSIGN_OR_RETURN(const client::Array array,
                        client.GetArray(bound.contains(input) ? bound.at(input).name() : input),
                        _.SetPrepend() << "input " << input << " (see --bind): ");
  return array.shape.at(0);
}

// The size of the largest parameter that has a value for each sample.
absl::StatusOr<std::optional<uint64_t>> RowsOfParameters(client::Client& client,
                                                         const v1::Source& source) {
  const v1::Distribution& distribution = source.distribution();
  std::optional<uint64_t> rows;
  if (distribution.has_choice() || distribution.has_permutation()) return rows;
  const auto* kind = v1::Distribution::descriptor()->FindFieldByNumber(distribution.kind_case());
  for (const auto& [name, array] : source.arrays()) {
    if (kind->message_type()->FindFieldByName(name)->is_repeated()) continue;
    uint64_t size = 0;
    if (array.has_stored()) {
      ABSL_ASSIGN_OR_RETURN(const client::Array stored, client.GetArray(array.stored().name()),
                            _.SetPrepend() << name << ": ");
      size = client::ElementsOf(stored.shape);
    } else {
      size = array.given().values().size() / SizeOf(static_cast<Dtype>(array.given().dtype()));
    }
    rows = std::max(rows.value_or(0), size);
  }
  return rows;
}

}  // namespace

absl::StatusOr<client::Origin> ParseOrigin(const DrawArguments& arguments) {
  if (arguments.source.array) return client::FromIndex(arguments.offset.value_or(0));
  if (const std::optional<std::string>& id = arguments.stream) {
    if (arguments.offset) return client::Replay(*id, *arguments.offset);
    if (arguments.expected_offset) return client::FromStream(*id, *arguments.expected_offset);
    return client::FromStream(*id);
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> named, ParseEngine(arguments.engine));
  const Engine engine = named.value_or(Engine::kPhilox);
  const uint32_t subsequence = arguments.subsequence.value_or(0);
  if (arguments.seed || engine == Engine::kSobol) {
    return client::FromAddress(
        Address{engine, arguments.seed.value_or(0), subsequence, arguments.offset.value_or(0)});
  }
  if (arguments.offset) return absl::InvalidArgumentError("--offset needs --seed or --stream");
  return client::FromNewSeed(engine, subsequence);
}

absl::StatusOr<std::map<std::string, std::string>> ParsePairs(const std::vector<std::string>& texts,
                                                              std::string_view option,
                                                              std::string_view form) {
  std::map<std::string, std::string> pairs;
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat(option, " ", text, " is not allowed: it must be ", form));
    }
    const std::string name = text.substr(0, equals);
    if (!pairs.emplace(name, text.substr(equals + 1)).second) {
      return absl::InvalidArgumentError(absl::StrCat(option, " ", name, " is given twice"));
    }
  }
  return pairs;
}

absl::StatusOr<TypedSource> ParseSource(const SourceArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(client::Source source, ParseUntypedSource(arguments));
  if (arguments.inversion) source = client::ByInversion(source);
  if (arguments.dimensions) source = client::Points(source, *arguments.dimensions);
  ABSL_RETURN_IF_ERROR(source.status());
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ParseDtype(arguments.dtype));
  return TypedSource{source, dtype};
}

absl::StatusOr<Draw> ParseDraw(const DrawArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const TypedSource typed, ParseSource(arguments.source));
  ABSL_ASSIGN_OR_RETURN(client::Origin origin, ParseOrigin(arguments));
  return Draw{typed.source, typed.dtype, std::move(origin), arguments.count};
}

absl::Status Resolve(client::Client& client, Draw& draw) {
  if (draw.source.message().has_array()) {
    ABSL_ASSIGN_OR_RETURN(const client::Array array,
                          client.GetArray(draw.source.message().array().name()));
    const uint64_t elements = client::ElementsOf(array.shape);
    draw.source = client::Elements(array.name, array.version);
    draw.dtype = draw.dtype.value_or(array.dtype);
    draw.count = draw.count.value_or(elements - std::min(elements, draw.origin.address().offset()));
    draw.array = array;
  } else if (draw.source.message().has_program() && !draw.count) {
    ABSL_ASSIGN_OR_RETURN(draw.count, RowsOfFirstInput(client, draw.source));
  } else if (!draw.count) {
    ABSL_ASSIGN_OR_RETURN(draw.count, RowsOfParameters(client, draw.source.message()));
  }
  return absl::OkStatus();
}

std::string OptionsThatReplay(const client::Range& range) {
  const client::VersionedAddress& address = range.address;
  return absl::StrCat("--engine ", NameOf(address.engine), " --seed ", address.seed,
                      " --subsequence ", address.subsequence, " --offset ", address.offset,
                      " --count ", range.count,
                      range.fields.empty() || range.fields.front().name.empty()
                          ? absl::StrCat(" --dtype ", variate::NameOf(range.dtype))
                          : "");
}

std::string OptionsOfDrawing(const v1::Source& source) {
  std::string options = source.inversion() ? " --inversion" : "";
  if (source.has_dimensions()) absl::StrAppend(&options, " --dimensions ", source.dimensions());
  return options;
}

}  // namespace variate::cli
