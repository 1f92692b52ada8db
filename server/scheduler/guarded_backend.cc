#include "server/scheduler/guarded_backend.h"

#include "absl/status/status_macros.h"
#include "server/errors.h"

namespace variate::server {

absl::Status GuardedBackend::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

absl::StatusOr<std::shared_ptr<const Plan>> GuardedBackend::Prepare(const Job& job, Effort effort) {
  ABSL_RETURN_IF_ERROR(status());
  absl::StatusOr<std::shared_ptr<const Plan>> plan = backend_->Prepare(job, effort);
  ABSL_RETURN_IF_ERROR(Watch(plan.status()));
  return plan;
}

absl::Status GuardedBackend::Launch(std::span<const Slice> slices) {
  ABSL_RETURN_IF_ERROR(status());
  absl::Status outcome = backend_->Launch(slices);
  ABSL_RETURN_IF_ERROR(Watch(outcome));
  return outcome;
}

absl::StatusOr<std::unique_ptr<Buffer>> GuardedBackend::Allocate(size_t bytes, Memory memory) {
  ABSL_RETURN_IF_ERROR(status());
  absl::StatusOr<std::unique_ptr<Buffer>> buffer = backend_->Allocate(bytes, memory);
  ABSL_RETURN_IF_ERROR(Watch(buffer.status()));
  return buffer;
}

absl::Status GuardedBackend::Write(std::span<const std::byte> from, std::byte* to) {
  ABSL_RETURN_IF_ERROR(status());
  absl::Status outcome = backend_->Write(from, to);
  ABSL_RETURN_IF_ERROR(Watch(outcome));
  return outcome;
}

absl::StatusOr<OffsetScan> GuardedBackend::ScanOffsets(std::span<const uint64_t> offsets,
                                                       uint64_t stride) {
  ABSL_RETURN_IF_ERROR(status());
  absl::StatusOr<OffsetScan> scan = backend_->ScanOffsets(offsets, stride);
  ABSL_RETURN_IF_ERROR(Watch(scan.status()));
  return scan;
}

absl::Status GuardedBackend::Watch(const absl::Status& outcome) {
  std::unique_lock lock(mutex_);
  if (!status_.ok() || !absl::IsUnavailable(outcome)) return status_;
  absl::Status failure = status_ = WithReason(outcome, "DEVICE_FAILED");
  lock.unlock();
  on_failure_(failure);
  return failure;
}

}  // namespace variate::server
