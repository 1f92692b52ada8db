#include "client/cli/draw_arguments.h"

#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/names.h"

namespace variate::cli {

absl::StatusOr<TypedSource> ParseSource(const SourceArguments& arguments) {
  std::vector<client::Argument> parameters;
  for (const std::string& text : arguments.parameters) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("parameter ", text, " is not allowed: it must be NAME=VALUE"));
    }
    parameters.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  const client::Source source = client::Distribution(arguments.distribution, parameters);
  ABSL_RETURN_IF_ERROR(source.status());
  ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ParseDtype(arguments.dtype));
  return TypedSource{source, dtype};
}

absl::StatusOr<client::Origin> ParseOrigin(const DrawArguments& arguments) {
  if (const std::optional<std::string>& id = arguments.stream) {
    if (arguments.offset) return client::Replay(*id, *arguments.offset);
    if (arguments.expected_offset) return client::FromStream(*id, *arguments.expected_offset);
    return client::FromStream(*id);
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> named, ParseEngine(arguments.engine));
  const Engine engine = named.value_or(Engine::kPhilox);
  const uint32_t subsequence = arguments.subsequence.value_or(0);
  if (arguments.seed) {
    return client::FromAddress(
        Address{engine, *arguments.seed, subsequence, arguments.offset.value_or(0)});
  }
  if (arguments.offset) return absl::InvalidArgumentError("--offset needs --seed or --stream");
  return client::FromNewSeed(engine, subsequence);
}

std::string OptionsThatReplay(const client::Range& range) {
  const client::VersionedAddress& address = range.address;
  return absl::StrCat("--engine ", NameOf(address.engine), " --seed ", address.seed,
                      " --subsequence ", address.subsequence, " --offset ", address.offset,
                      " --count ", range.count, " --dtype ", variate::NameOf(range.dtype));
}

}  // namespace variate::cli
