// The load that `variate bench` puts on a server.
#ifndef VARIATE_CLIENT_CLI_LOAD_H_
#define VARIATE_CLIENT_CLI_LOAD_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/latency_histogram.h"
#include "variate/client/client.h"

namespace variate::cli {

enum RequestKind : uint8_t { kSeeded, kOnStream, kReduction };
inline constexpr std::array<std::string_view, 3> kRequestKinds = {"seeded", "stream", "reduce"};

// Each caller starts `in_flight` requests, waits for them all, and starts again. Each request takes
// its kind by `weights`, and its size and stream at random.
struct Load {
  // The samples of one draw.
  uint64_t LargestDraw() const;

  client::Source source;
  // What a sample is made of.
  std::vector<client::Field> fields;
  std::array<double, kRequestKinds.size()> weights;
  std::vector<uint64_t> counts;
  std::vector<std::string> streams;
  uint32_t callers_per_client;
  uint32_t in_flight;
  absl::Duration duration;
};

struct Tally {
  LatencyHistogram latencies;
  uint64_t samples = 0;
  uint64_t bytes = 0;
  uint64_t on_streams = 0;
};

struct LoadResult {
  Tally tally;
  double seconds = 0;
  // The server's totals, which include any other client's work.
  v1::Activity before;
  v1::Activity after;
};

// Warms up, and then measures. The first failed request ends the run with its error.
absl::StatusOr<LoadResult> RunLoad(std::span<client::Client> clients, const Load& load);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_LOAD_H_
