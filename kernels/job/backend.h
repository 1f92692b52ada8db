// The interface between the server and whatever makes the numbers.
#ifndef VARIATE_KERNELS_JOB_BACKEND_H_
#define VARIATE_KERNELS_JOB_BACKEND_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/job/buffer.h"
#include "kernels/job/job.h"
#include "kernels/job/offset_scan.h"
#include "kernels/job/summary_tree.h"
#include "variate/address.h"
#include "variate/reducers/summary.h"

namespace variate {

// A checked job, with its tables where the backend needs them. It is immutable, serves any range,
// and must not outlive the backend that made it. Callers cache plans: tables take time to build.
class Plan {
 public:
  struct Facts {
    Job job;
    std::vector<Field> fields;
    // An estimate of the time that one sample adds to a launch, for sizing slices. For values not
    // from a program it assumes `Memory::kHost`.
    double nanoseconds_per_sample = 1;
    // What a slice adds whatever its size, if it cannot share a kernel launch.
    double nanoseconds_per_slice = 0;
    // The memory that the plan holds, for bounding caches.
    size_t table_bytes = 0;
    // Whether a single sample may take as long as the step budget allows.
    bool counts_steps = false;
    // Whether its slices take a `Progress`, as those of programs and of vectors do.
    bool has_progress = false;
  };

  explicit Plan(Facts facts) : facts_(std::move(facts)) {
    for (const Field& field : facts_.fields) {
      sample_bytes_ += field.bytes();
      columns_ += field.numbers();
    }
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  const Job& job() const { return facts_.job; }
  const std::vector<Field>& fields() const { return facts_.fields; }
  // That of the first field.
  Dtype dtype() const { return facts_.fields.front().dtype; }
  size_t sample_bytes() const { return sample_bytes_; }
  size_t columns() const { return columns_; }
  bool runs_program() const { return std::holds_alternative<ProgramSource>(facts_.job.source); }
  bool has_progress() const { return facts_.has_progress; }
  bool counts_steps() const { return facts_.counts_steps; }
  double nanoseconds_per_sample() const { return facts_.nanoseconds_per_sample; }
  double nanoseconds_per_slice() const { return facts_.nanoseconds_per_slice; }
  size_t table_bytes() const { return facts_.table_bytes; }

 private:
  Facts facts_;
  size_t sample_bytes_ = 0;
  size_t columns_ = 0;
};

// What one slice of a reduction found.
struct Partial {
  // One for each column.
  std::vector<Summary> summaries;
  // Empty without a histogram. Otherwise, for each column: below the first edge, each bin, above
  // the last, NaN.
  std::vector<uint64_t> counts;
};

inline constexpr std::chrono::milliseconds kProgramTime(1);

// How far a slice of a program has come. Nobody can know how long a program takes, so a launch
// gives it about kProgramTime, and at least one run for each of the device's lanes. If `done` is
// then below the slice's count and there is no fault, the caller launches the same slice again.
struct Progress {
  // The `row` of the slice's first sample.
  uint64_t first_row = 0;
  // If not empty, values go here and not to `Slice::values`: for each field, row 0 of an array.
  std::vector<std::byte*> arrays = {};

  uint64_t done = 0;
  // OUT_OF_RANGE, for the slice's first run that failed. Its results are then of no use.
  absl::Status fault = {};

  // The backend's own.
  int narrowings = 0;
  std::vector<SummaryTree> trees = {};
  std::vector<std::byte> tile = {};
  std::shared_ptr<void> vectors = nullptr;
};

inline constexpr uint64_t kMaxSliceSamples = uint64_t{1} << 30;

struct Sweep;
struct Patch;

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
  // For a plan that `has_progress`: new for each slice.
  Progress* progress = nullptr;
  // For a plan of sweeps, and for a product. Each says all; the count only stands for the work.
  Sweep* sweep = nullptr;
  const Patch* patch = nullptr;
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

// What `Backend::Prepare` may do. With kBrief, a job that needs the compiler, or a table that takes
// long to build, fails with DEADLINE_EXCEEDED.
enum class Effort { kBrief, kAny };

// All methods are thread-safe. UNAVAILABLE from any of them means that the device has failed for
// good: nothing that it wrote may be used, and only a new process can use it again.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;

  // The device memory in use, by all processes. Zero on the CPU.
  virtual uint64_t UsedMemoryBytes() const = 0;

  // Checks the job and builds its tables, which can take a millisecond, or compiles a new kernel,
  // which can take seconds. INVALID_ARGUMENT names the field, its value and what is allowed.
  // RESOURCE_EXHAUSTED concerns this job alone.
  virtual absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort effort) = 0;
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job) {
    return Prepare(job, Effort::kAny);
  }

  // Runs the slices together and returns when all their results are in place.
  virtual absl::Status Launch(std::span<const Slice> slices) = 0;

  // Fails with RESOURCE_EXHAUSTED. Pinning takes milliseconds and unpinning waits for the device,
  // so callers pool host buffers. Device memory is pooled here.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) = 0;

  // Copies from any host memory into a part of a `Buffer`, or back, and returns when that is done.
  virtual absl::Status Write(std::span<const std::byte> from, std::byte* to) = 0;

  // Goes over the segments between offsets, which lie in a `Buffer` and are at least one.
  virtual absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t> offsets,
                                                 uint64_t stride) = 0;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_BACKEND_H_
