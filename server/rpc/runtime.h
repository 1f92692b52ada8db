// The parts of the server that all calls share.
#ifndef VARIATE_SERVER_RPC_RUNTIME_H_
#define VARIATE_SERVER_RPC_RUNTIME_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "kernels/job/backend.h"
#include "server/arrays/array_store.h"
#include "server/arrays/write_ledger.h"
#include "server/auth/tokens.h"
#include "server/options.h"
#include "server/rpc/admission.h"
#include "server/rpc/job_list.h"
#include "server/rpc/plan_cache.h"
#include "server/rpc/program_cache.h"
#include "server/rpc/reply_threads.h"
#include "server/scheduler/buffer_pool.h"
#include "server/scheduler/guarded_backend.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/worker_pool.h"
#include "server/streams/stream_pool.h"
#include "server/telemetry/metrics.h"

namespace variate {
struct Survey;
}  // namespace variate

namespace variate::server {

// A draw of at most this many samples can be made on the CPU, by the thread that received it. That
// gives the same bits in less time than waking a launch thread takes.
inline constexpr uint64_t kInlineSamples = 2048;

// Each member uses only those above it, so they stop in a safe order.
struct Runtime {
  struct Parts {
    Limits limits;
    std::unique_ptr<Backend> backend;
    std::unique_ptr<Backend> inline_backend;
    std::unique_ptr<StreamStore> store;
    std::unique_ptr<TokenFile> tokens = nullptr;  // Null if no tokens are asked for.
    bool verifies_client_certificates = false;
    std::function<void()> on_device_failure = [] {};
  };

  explicit Runtime(Parts parts);
  // The workers use the streams, whose last answers may still be handed to the workers.
  ~Runtime() { workers.Stop(); }

  // Runs slices of `inline_plans` on this thread.
  absl::Status LaunchInline(std::span<const Slice> slices);

  const Limits limits;
  const std::unique_ptr<TokenFile> tokens;
  const bool verifies_client_certificates;
  Metrics metrics;
  Admission admission;
  JobList jobs;
  GuardedBackend backend;
  const std::unique_ptr<Backend> inline_backend;
  PlanCache plans;
  PlanCache inline_plans;
  // The parameters for each sample that have passed their check.
  LruCache<const bool> checked_rows{size_t{64} << 20};
  ProgramCache programs;
  // Of ragged offsets, by their array's version.
  LruCache<const Survey> surveys{PlanCache::kDefaultBytes};
  ArrayStore arrays;
  WriteLedger writes;
  BufferPool buffers;
  ReplyThreads replies;
  Scheduler scheduler;
  WorkerPool workers;
  StreamPool streams;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_RUNTIME_H_
