// Keeps the server away from a device that has failed.
#ifndef VARIATE_SERVER_SCHEDULER_GUARDED_BACKEND_H_
#define VARIATE_SERVER_SCHEDULER_GUARDED_BACKEND_H_

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "kernels/job/backend.h"

namespace variate::server {

// After the first UNAVAILABLE every call fails with it, also a launch that was running by then.
class GuardedBackend final : public Backend {
 public:
  // `on_failure` is called once, by the thread that met the failure.
  GuardedBackend(std::unique_ptr<Backend> backend,
                 std::function<void(const absl::Status&)> on_failure)
      : backend_(std::move(backend)), on_failure_(std::move(on_failure)) {}

  absl::Status status() const;

  const DeviceInfo& info() const override { return backend_->info(); }
  uint64_t UsedMemoryBytes() const override { return backend_->UsedMemoryBytes(); }
  using Backend::Prepare;
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort effort) override;
  absl::Status Launch(std::span<const Slice> slices) override;
  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) override;
  absl::Status Write(std::span<const std::byte> from, std::byte* to) override;
  absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t> offsets,
                                         uint64_t stride) override;

 private:
  // Takes note of a call's status, and returns the device's.
  absl::Status Watch(const absl::Status& outcome);

  const std::unique_ptr<Backend> backend_;
  const std::function<void(const absl::Status&)> on_failure_;

  mutable std::mutex mutex_;
  absl::Status status_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_GUARDED_BACKEND_H_
