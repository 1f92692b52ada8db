#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <random>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/load.h"
#include "client/cli/report.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

using client::Client;
using Weights = decltype(Load::weights);

constexpr uint64_t kMostCallers = 4096;
constexpr uint32_t kMostInFlight = 1'000'000;
constexpr uint32_t kMostStreams = 1'000'000;
constexpr absl::Duration kLongestRun = absl::Hours(24);

absl::StatusOr<Weights> ParseMix(const std::vector<std::string>& mix) {
  Weights weights = {};
  for (const std::string& item : mix) {
    const std::vector<std::string_view> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const auto* kind = std::ranges::find(kRequestKinds, parts[0]);
    double weight = 1;
    if (kind == kRequestKinds.end() ||
        (parts.size() == 2 && !absl::SimpleAtod(parts[1], &weight)) || !std::isfinite(weight) ||
        weight <= 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("--mix ", item, " is not allowed: it must be one of ",
                       absl::StrJoin(kRequestKinds, ", "), ", or such as seeded=3"));
    }
    weights[kind - kRequestKinds.begin()] += weight;
  }
  return weights;
}

absl::Status CheckSize(const BenchArguments& arguments) {
  if (uint64_t{arguments.clients} * arguments.callers > kMostCallers ||
      arguments.in_flight > kMostInFlight || arguments.streams > kMostStreams ||
      arguments.duration > kLongestRun) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the load is too large: at most ", kMostCallers, " callers in all, ", kMostInFlight,
        " draws in flight, ", kMostStreams, " streams and ", kLongestRun));
  }
  return absl::OkStatus();
}

absl::Status CheckMemory(const Load& load, uint32_t clients) {
  constexpr double kBytesPerRequest = 256;
  const double needed =
      (static_cast<double>(load.LargestDraw()) * static_cast<double>(client::BytesOf(load.fields)) +
       kBytesPerRequest) *
      load.in_flight * load.callers_per_client * clients;
  const double half = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 2;
  if (needed <= half) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the draws in flight need %.3g GB, over half of this machine's memory: lower "
                      "--count, --callers or --in-flight",
                      needed / 1e9));
}

// A random name and seed keep them apart from the tenant's own streams.
absl::StatusOr<std::vector<std::string>> CreateStreams(Client& client, uint32_t count) {
  std::random_device device;
  const uint64_t seed = std::uniform_int_distribution<uint64_t>()(device);
  ABSL_ASSIGN_OR_RETURN(const v1::GetServerInfoResponse info, client.GetServerInfo());
  std::vector<std::string> ids(count);
  std::vector<client::Stream> streams(count);
  for (uint32_t i = 0; i < count; ++i) {
    ids[i] = absl::StrFormat("variate-bench/%016x/%d", seed, i);
    streams[i] = {ids[i], {{.seed = seed, .subsequence = i}, info.values_version()}};
  }
  ABSL_RETURN_IF_ERROR(client.ImportStreams(streams));
  return ids;
}

// From many threads, so that the deletions share commits.
absl::Status DeleteStreams(Client& client, const std::vector<std::string>& ids) {
  constexpr size_t kThreads = 32;
  std::atomic<size_t> next = 0;
  std::vector<std::future<absl::Status>> threads(std::min(kThreads, ids.size()));
  for (std::future<absl::Status>& thread : threads) {
    thread = std::async(std::launch::async, [&]() -> absl::Status {
      for (size_t i = next++; i < ids.size(); i = next++) {
        ABSL_RETURN_IF_ERROR(client.DeleteStream(ids[i]).status());
      }
      return absl::OkStatus();
    });
  }
  absl::Status status;
  for (std::future<absl::Status>& thread : threads) status.Update(thread.get());
  return status;
}

double Rounded(double value) { return std::stod(absl::StrFormat("%.4g", value)); }

double Ratio(uint64_t amount, double per) {
  return per == 0 ? 0 : Rounded(static_cast<double>(amount) / per);
}

Json Describe(const LoadResult& result) {
  const Tally& tally = result.tally;
  const auto microseconds = [&](double fraction) {
    return Rounded(tally.latencies.Quantile(fraction) * 1e6);
  };
  const uint64_t requests = tally.latencies.count();
  const uint64_t launches = result.after.launches() - result.before.launches();
  const uint64_t slices = result.after.slices() - result.before.slices();
  const uint64_t commits = result.after.commits() - result.before.commits();
  return {{"requests", requests},
          {"seconds", Rounded(result.seconds)},
          {"requests_per_second", Ratio(requests, result.seconds)},
          {"samples_per_second", Ratio(tally.samples, result.seconds)},
          {"gigabytes_per_second", Ratio(tally.bytes, result.seconds * 1e9)},
          {"latency_microseconds",
           {{"p50", microseconds(0.5)},
            {"p90", microseconds(0.9)},
            {"p99", microseconds(0.99)},
            {"p999", microseconds(0.999)},
            {"max", microseconds(1)}}},
          {"batches",
           {{"launches", launches},
            {"requests_per_launch", Ratio(slices, static_cast<double>(launches))},
            {"commits", commits},
            {"requests_per_commit", Ratio(tally.on_streams, static_cast<double>(commits))}}}};
}

}  // namespace

absl::Status Bench(const Context& context, const BenchArguments& arguments) {
  SourceArguments source = arguments.source;
  if (source.words.empty() && !source.program) source.words = {"normal"};
  ABSL_ASSIGN_OR_RETURN(const TypedSource typed, ParseSource(source));
  ABSL_ASSIGN_OR_RETURN(const Weights weights, ParseMix(arguments.mix));
  ABSL_RETURN_IF_ERROR(CheckSize(arguments));
  client::ClientOptions options = context.client;
  options.merge_small_draws = !arguments.no_merge;
  options.poll = !arguments.no_poll;
  std::vector<Client> clients;
  while (clients.size() < arguments.clients) {
    ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(options));
    clients.push_back(std::move(client));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<client::Field> fields,
                        clients[0].Describe(typed.source, typed.dtype));
  Load load = {.source = typed.source,
               .fields = fields,
               .weights = weights,
               .counts = arguments.counts,
               .streams = {},
               .callers_per_client = arguments.callers,
               .in_flight = arguments.in_flight,
               .duration = arguments.duration};
  ABSL_RETURN_IF_ERROR(CheckMemory(load, arguments.clients));
  if (weights[kOnStream] > 0) {
    ABSL_ASSIGN_OR_RETURN(load.streams, CreateStreams(clients[0], arguments.streams));
  }
  const absl::StatusOr<LoadResult> result = RunLoad(clients, load);
  absl::Status deleted = DeleteStreams(clients[0], load.streams);
  ABSL_RETURN_IF_ERROR(result.status());
  PrintReport(Describe(*result), context.json);
  return deleted;
}

}  // namespace variate::cli
