// Scans ragged offsets on the GPU.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_OFFSET_SCANNER_H_
#define VARIATE_KERNELS_CUDA_SWEEP_OFFSET_SCANNER_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/job/offset_scan.h"

namespace variate::cuda {

// As `Backend::ScanOffsets`.
absl::StatusOr<OffsetScan> ScanOffsets(Device& device, std::span<const uint64_t> offsets,
                                       uint64_t stride);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_OFFSET_SCANNER_H_
