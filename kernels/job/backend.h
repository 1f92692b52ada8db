// The interface between the server and whatever makes the numbers.
#ifndef VARIATE_KERNELS_JOB_BACKEND_H_
#define VARIATE_KERNELS_JOB_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "variate/address.h"
#include "variate/reducers/summary.h"

namespace variate {

// A checked job, with its tables where the backend needs them. It is immutable, serves any range,
// and must not outlive the backend that made it. Callers cache plans: tables take time to build.
class Plan {
 public:
  struct Facts {
    Job job;
    Dtype dtype = Dtype::kFloat64;
    // An estimate of the time that one sample adds to a launch, for sizing slices. For values it
    // assumes `Memory::kHost`.
    double nanoseconds_per_sample = 1;
    // The memory that the plan holds, for bounding caches.
    size_t table_bytes = 0;
  };

  explicit Plan(Facts facts) : facts_(std::move(facts)) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  const Job& job() const { return facts_.job; }
  Dtype dtype() const { return facts_.dtype; }
  size_t sample_bytes() const { return SizeOf(facts_.dtype); }
  double nanoseconds_per_sample() const { return facts_.nanoseconds_per_sample; }
  size_t table_bytes() const { return facts_.table_bytes; }

 private:
  Facts facts_;
};

// What one slice of a reduction found.
struct Partial {
  Summary summary;
  // Empty without a histogram. Otherwise: below the first edge, each bin, above the last, NaN.
  std::vector<uint64_t> counts;
};

inline constexpr uint64_t kMaxSliceSamples = uint64_t{1} << 30;

// Consecutive samples of one job. The caller keeps all that it points to alive during the launch.
struct Slice {
  const Plan* plan = nullptr;
  Address address;
  // From 1 to kMaxSliceSamples. The range must fit (`RangeFits`).
  uint64_t count = 0;
  // For a `ValuesSink`: room for the samples inside a `Buffer` of this backend, aligned to the
  // dtype. Multiples of 16 bytes are fastest.
  std::byte* values = nullptr;
  // For a `StatisticsSink`: overwritten with the result. `Reduction` chooses the ranges.
  Partial* partial = nullptr;
};

enum class Memory {
  kHost,    // The host can read it and launches can write it: pinned, on a GPU.
  kDevice,  // Only launches can use it.
};

// Memory aligned to 64 bytes. It must not outlive its backend.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual std::span<std::byte> bytes() const = 0;
};

struct DeviceInfo {
  std::string backend;  // "cuda" or "cpu".
  std::string reason;   // Why this backend was taken.
  std::string name;
  std::string compute_capability;
  uint64_t memory_bytes = 0;
  uint32_t multiprocessors = 0;
  std::string driver_version;
  std::string runtime_version;
  // How many threads should call `Launch` at once to keep the device busy.
  int concurrent_launches = 1;
};

// All methods are thread-safe. UNAVAILABLE from any of them means that the device has failed for
// good: nothing that it wrote may be used, and only a new process can use it again.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  // The device memory in use, by all processes. Zero on the CPU.
  virtual uint64_t UsedMemoryBytes() const = 0;

  // Checks the job and builds its tables, which can take a millisecond. INVALID_ARGUMENT names the
  // field, its value and what is allowed. RESOURCE_EXHAUSTED concerns this job alone.
  virtual absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job) = 0;

  // Runs the slices together and returns when all their results are in place.
  virtual absl::Status Launch(std::span<const Slice> slices) = 0;

  // Fails with RESOURCE_EXHAUSTED. Pinning takes milliseconds and unpinning waits for the device,
  // so callers pool host buffers.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) = 0;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_BACKEND_H_
