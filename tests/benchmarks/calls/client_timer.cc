// Times calls of the C++ client for features.py. It prints the seconds that connecting took, and
// then those of each line of its input, whose words are separated by tabs:
//
//   draw|stream|moments|median|mcmc  CALLS  COUNT  DTYPE  DISTRIBUTION|FILE.vc  NAME=VALUE...
#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_split.h"
#include "variate/client/client.h"
#include "variate/client/mcmc.h"

namespace variate::client {
namespace {

using Call = std::function<absl::Status()>;
using Clock = std::chrono::steady_clock;

constexpr uint32_t kChains = 96;

void PrintSecondsSince(Clock::time_point start) {
  std::cout << std::chrono::duration<double>(Clock::now() - start).count() << '\n' << std::flush;
}

// The arguments are the model's data.
Call Sampling(Client& client, const std::string& path, const std::vector<Argument>& arguments) {
  v1::SamplePosteriorRequest request;
  request.mutable_model()->set_text(ProgramFile(path).message().program().text());
  request.mutable_origin()->mutable_address()->set_seed(1);
  request.set_chains(kChains);
  for (const Argument& column : arguments) {
    std::vector<double> values;
    for (const auto number :
         absl::StrSplit(column.value, absl::ByAnyChar("[,]"), absl::SkipEmpty())) {
      values.push_back(std::stod(std::string(number)));
    }
    SetData(*request.mutable_model(), column.name, values);
  }
  return [&client, request] { return client.SamplePosterior(request).status(); };
}

absl::StatusOr<Call> Prepare(Client& client, const std::vector<std::string>& words) {
  const std::string& job = words.at(0);
  const uint64_t count = std::stoull(words.at(2));
  const std::string& name = words.at(4);
  std::vector<Argument> arguments;
  for (size_t i = 5; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    arguments.emplace_back(words[i].substr(0, equals), words[i].substr(equals + 1));
  }
  if (job == "mcmc") return Sampling(client, name, arguments);

  Dtype dtype = Dtype::kFloat64;
  for (const Dtype each : kDtypes) dtype = NameOf(each) == words[3] ? each : dtype;
  const Source source = name.ends_with(".vc") ? ProgramFile(name) : Distribution(name, arguments);
  const Origin origin = job == "stream" ? FromStream("benchmark") : FromSeed(1);
  if (job == "moments" || job == "median") {
    Reduction reduction = {.statistics = {v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE},
                           .dtype = dtype};
    if (job == "median") {
      reduction.statistics = {v1::STATISTIC_QUANTILE};
      reduction.probabilities = {0.5};
    }
    return [=, &client] { return client.Reduce(source, origin, count, reduction).status(); };
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<Field> fields, client.Describe(source, dtype));
  const auto bytes = std::make_shared<std::vector<std::byte>>(count * BytesOf(fields));
  const uint64_t numbers = count * NumbersOf(fields);
  return [=, &client] {
    return client.Draw(source, origin, Destination(dtype, bytes->data(), numbers)).status();
  };
}

absl::Status Run() {
  Clock::time_point start = Clock::now();
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect());
  PrintSecondsSince(start);
  for (std::string line; std::getline(std::cin, line);) {
    const std::vector<std::string> words = absl::StrSplit(line, '\t');
    ABSL_ASSIGN_OR_RETURN(const Call call, Prepare(client, words));
    start = Clock::now();
    for (int i = std::stoi(words[1]); i > 0; --i) ABSL_RETURN_IF_ERROR(call());
    PrintSecondsSince(start);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace variate::client

int main() {
  const absl::Status status = variate::client::Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
