#include "server/rpc/runtime.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "server/telemetry/log.h"

namespace variate::server {
namespace {

constexpr int kBriefWorkers = 4;

// Each compilation takes a core, and up to 4 GiB.
int SlowWorkers() { return std::clamp<int>(std::thread::hardware_concurrency() / 2, 2, 4); }

// Logs when the store starts or stops failing, not at each commit.
StreamPool::OnCommit ReportCommits(Metrics& metrics) {
  return [&metrics, previous = absl::StatusCode::kOk](const CommitReport& commit) mutable {
    metrics.CountCommit(commit);
    if (std::exchange(previous, commit.status.code()) == commit.status.code()) return;
    if (commit.status.ok()) {
      Log(LogLevel::kInfo, "store_recovered");
    } else {
      Log(LogLevel::kError, "store_failed", {{"message", commit.status.message()}});
    }
  };
}

}  // namespace

Runtime::Runtime(Parts parts)
    : limits(std::move(parts.limits)),
      tokens(std::move(parts.tokens)),
      verifies_client_certificates(parts.verifies_client_certificates),
      admission(limits.queued_requests),
      backend(std::move(parts.backend),
              [this, notify = std::move(parts.on_device_failure)](const absl::Status& failure) {
                Log(LogLevel::kError, "device_failed", {{"message", failure.message()}});
                admission.Close(failure);
                notify();
              }),
      inline_backend(std::move(parts.inline_backend)),
      plans(backend),
      inline_plans(*inline_backend),
      arrays(backend, limits.arrays),
      writes(limits.store, {}),
      buffers(backend, limits.buffer_bytes),
      scheduler(backend,
                {.max_launch_slices = limits.launch_requests,
                 .on_launch = [this](const LaunchReport& launch) { metrics.CountLaunch(launch); }}),
      workers({kBriefWorkers, SlowWorkers()}),
      streams(std::move(parts.store), ReportCommits(metrics)) {}

absl::Status Runtime::LaunchInline(std::span<const Slice> slices) {
  uint64_t samples = 0;
  for (const Slice& slice : slices) samples += slice.count;
  metrics.CountSamples(samples);
  return inline_backend->Launch(slices);
}

}  // namespace variate::server
