#include "kernels/cuda/sweep/offset_scanner.h"

#include <memory>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/cuda/block_shape.h"
#include "kernels/cuda/sweep/offset_kernel.h"

namespace variate::cuda {

absl::StatusOr<OffsetScan> ScanOffsets(Device& device, std::span<const uint64_t> offsets,
                                       uint64_t stride) {
  OffsetScan scan;
  ScanWork work = {.offsets = offsets.data(), .segments = offsets.size() - 1, .stride = stride};
  std::vector<OffsetDigest> digests((work.segments + kScannedSegments - 1) / kScannedSegments);
  if (digests.empty()) return scan;
  ABSL_ASSIGN_OR_RETURN(const Stream stream, device.NewStream());
  const auto run = [&](const Buffer& written, void* to) {
    void* arguments[] = {&work};
    const auto check = [&](cudaError_t error) { return device.Check(error, "read offsets"); };
    absl::Status status = check(
        cudaLaunchKernel(ScanKernel(), digests.size(), kWarpThreads, arguments, 0, stream.get()));
    status.Update(check(cudaStreamSynchronize(stream.get())));
    return status.ok() ? device.Copy(written.bytes(), static_cast<std::byte*>(to)) : status;
  };

  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Buffer> on_device,
                        device.Allocate(digests.size() * sizeof(OffsetDigest), Memory::kDevice));
  work.digests = reinterpret_cast<OffsetDigest*>(on_device->bytes().data());
  ABSL_RETURN_IF_ERROR(run(*on_device, digests.data()));
  for (OffsetDigest& digest : digests) {
    scan.Merge(digest);
    digest.marks = scan.marks - digest.marks;
  }
  if (scan.marks > kMaxMarks) return scan;

  ABSL_RETURN_IF_ERROR(device.Copy(std::as_bytes(std::span(digests)), on_device->bytes().data()));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Buffer> marks,
                        device.Allocate(scan.marks * sizeof(Mark), Memory::kDevice));
  work.marks = reinterpret_cast<Mark*>(marks->bytes().data());
  // The caller adds one for the end.
  scan.found.reserve(scan.marks + 1);
  scan.found.resize(scan.marks);
  ABSL_RETURN_IF_ERROR(run(*marks, scan.found.data()));
  return scan;
}

}  // namespace variate::cuda
