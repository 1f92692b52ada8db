#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace variate::server {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;
using prometheus::Registry;

Histogram::BucketBoundaries Geometric(double first, double ratio, size_t count) {
  Histogram::BucketBoundaries bounds = {first};
  while (bounds.size() < count) bounds.push_back(bounds.back() * ratio);
  return bounds;
}

// From 8 microseconds to two minutes.
Histogram::BucketBoundaries TimeBuckets() { return Geometric(0x1p-17, 2, 25); }
Histogram::BucketBoundaries SizeBuckets() { return Geometric(1, 2, 13); }

double Seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }

Family<Counter>& Counters(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

Family<Histogram>& Histograms(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
}

class Scrape final : public prometheus::Collectable {
 public:
  Scrape(const Registry& registry, std::function<Levels()> read_levels)
      : registry_(registry), read_levels_(std::move(read_levels)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    Registry gauges;
    const auto set = [&](const char* name, const char* help, uint64_t value) {
      prometheus::BuildGauge().Name(name).Help(help).Register(gauges).Add({}).Set(
          static_cast<double>(value));
    };
    const Levels levels = read_levels_();
    set("variate_open_requests", "Requests that have not finished.", levels.open_requests);
    set("variate_buffer_bytes", "Memory for values that wait to be sent.", levels.buffer_bytes);
    set("variate_device_memory_bytes", "GPU memory in use.", levels.device_memory_bytes);
    set("variate_arrays", "Arrays of all tenants.", levels.arrays);
    set("variate_array_bytes", "Memory that arrays hold.", levels.array_bytes);
    std::vector<prometheus::MetricFamily> families = registry_.Collect();
    std::ranges::move(gauges.Collect(), std::back_inserter(families));
    return families;
  }

 private:
  const Registry& registry_;
  std::function<Levels()> read_levels_;
};

struct HttpServer {
  std::shared_ptr<Scrape> scrape;
  prometheus::Exposer exposer;
};

}  // namespace

struct Metrics::Series {
  Registry registry;
  Family<Counter>& requests = Counters(registry, "variate_requests_total", "Finished requests.");
  Family<Histogram>& request_seconds =
      Histograms(registry, "variate_request_seconds", "From a request's arrival to its end.");
  Counter& samples = Counters(registry, "variate_samples_total", "Samples made.").Add({});
  Histogram& queue_wait_seconds =
      Histograms(registry, "variate_queue_wait_seconds", "From a task's arrival to its first turn.")
          .Add({}, TimeBuckets());
  Histogram& launch_slices =
      Histograms(registry, "variate_launch_slices", "Slices in a launch.").Add({}, SizeBuckets());
  Histogram& launch_seconds =
      Histograms(registry, "variate_launch_seconds", "Time of a launch.").Add({}, TimeBuckets());
  Counter& launch_failures =
      Counters(registry, "variate_launch_failures_total", "Failed launches.").Add({});
  Histogram& commit_messages =
      Histograms(registry, "variate_commit_messages", "Messages in a commit to the stream store.")
          .Add({}, SizeBuckets());
  Histogram& commit_seconds =
      Histograms(registry, "variate_commit_seconds", "Time of a commit.").Add({}, TimeBuckets());
  Counter& commit_failures =
      Counters(registry, "variate_commit_failures_total", "Failed commits.").Add({});
  Counter& program_jobs =
      Counters(registry, "variate_program_jobs_total", "Jobs whose program was ready to run.")
          .Add({});
  Histogram& compile_seconds =
      Histograms(registry, "variate_compile_seconds", "Time to prepare a new program.")
          .Add({}, TimeBuckets());

  std::mutex mutex;
  // Finding a series by its labels would build several strings for each request.
  std::map<std::pair<std::string_view, absl::StatusCode>, std::pair<Counter*, Histogram*>> by_call;
  Activity activity;
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}

Metrics::~Metrics() = default;

void Metrics::CountRequest(std::string_view method, absl::StatusCode code, Nanoseconds duration) {
  const std::scoped_lock lock(series_->mutex);
  auto& [requests, seconds] = series_->by_call[{method, code}];
  if (requests == nullptr) {
    const std::string name(method);
    requests = &series_->requests.Add({{"method", name}, {"code", absl::StatusCodeToString(code)}});
    seconds = &series_->request_seconds.Add({{"method", name}}, TimeBuckets());
  }
  requests->Increment();
  seconds->Observe(Seconds(duration));
}

void Metrics::CountLaunch(const LaunchReport& launch) {
  for (const Nanoseconds wait : launch.queue_waits) {
    series_->queue_wait_seconds.Observe(Seconds(wait));
  }
  if (!launch.status.ok()) {
    series_->launch_failures.Increment();
    return;
  }
  series_->launch_slices.Observe(static_cast<double>(launch.slices));
  series_->launch_seconds.Observe(Seconds(launch.duration));
  CountSamples(launch.samples);
  const std::scoped_lock lock(series_->mutex);
  Activity& activity = series_->activity;
  ++activity.launches;
  activity.slices += launch.slices;
  activity.largest_launch = std::max<uint64_t>(activity.largest_launch, launch.slices);
}

void Metrics::CountCommit(const CommitReport& commit) {
  if (!commit.status.ok()) {
    series_->commit_failures.Increment();
    return;
  }
  series_->commit_messages.Observe(static_cast<double>(commit.messages));
  series_->commit_seconds.Observe(Seconds(commit.duration));
  const std::scoped_lock lock(series_->mutex);
  ++series_->activity.commits;
}

void Metrics::CountProgramJob() { series_->program_jobs.Increment(); }

void Metrics::CountCompilation(Nanoseconds duration) {
  series_->compile_seconds.Observe(Seconds(duration));
}

void Metrics::CountSamples(uint64_t samples) {
  series_->samples.Increment(static_cast<double>(samples));
  const std::scoped_lock lock(series_->mutex);
  series_->activity.samples += samples;
}

Activity Metrics::activity() const {
  const std::scoped_lock lock(series_->mutex);
  return series_->activity;
}

absl::StatusOr<Metrics::Endpoint> Metrics::Serve(const std::string& address,
                                                 std::function<Levels()> read_levels) {
  try {
    auto server = std::shared_ptr<HttpServer>(
        new HttpServer{std::make_shared<Scrape>(series_->registry, std::move(read_levels)),
                       prometheus::Exposer(address)});
    server->exposer.RegisterCollectable(server->scrape);
    return Endpoint{server, server->exposer.GetListeningPorts().front()};
  } catch (const std::exception& error) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot serve metrics on ", address, ": ", error.what()));
  }
}

}  // namespace variate::server
