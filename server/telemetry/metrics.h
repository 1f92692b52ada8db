// The server's Prometheus metrics. docs/server.md lists them.
#ifndef VARIATE_SERVER_TELEMETRY_METRICS_H_
#define VARIATE_SERVER_TELEMETRY_METRICS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/scheduler/scheduler.h"
#include "server/streams/stream_pool.h"

namespace variate::server {

// Read at each scrape.
struct Levels {
  uint64_t open_requests = 0;
  uint64_t buffer_bytes = 0;
  uint64_t device_memory_bytes = 0;
  uint64_t arrays = 0;
  uint64_t array_bytes = 0;
};

struct Activity {
  uint64_t launches = 0;
  uint64_t slices = 0;
  uint64_t largest_launch = 0;
  uint64_t samples = 0;
  uint64_t commits = 0;
};

// No label holds a tenant's name or a user's text. Thread-safe.
class Metrics {
 public:
  // Answers scrapes for as long as it lives.
  struct Endpoint {
    std::shared_ptr<void> server;
    int port = 0;
  };

  Metrics();
  ~Metrics();

  // `method` is one of the API's names, and lives as long as the process.
  void CountRequest(std::string_view method, absl::StatusCode code, Nanoseconds duration);
  void CountLaunch(const LaunchReport& launch);
  void CountCommit(const CommitReport& commit);
  void CountProgramJob();
  void CountCompilation(Nanoseconds duration);
  // For samples that were made without the scheduler.
  void CountSamples(uint64_t samples);

  Activity activity() const;

  // Serves http://`address`/metrics. The endpoint must not outlive this object.
  absl::StatusOr<Endpoint> Serve(const std::string& address, std::function<Levels()> read_levels);

 private:
  struct Series;

  std::unique_ptr<Series> series_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_TELEMETRY_METRICS_H_
