// The kernel that scans ragged offsets.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_OFFSET_KERNEL_H_
#define VARIATE_KERNELS_CUDA_SWEEP_OFFSET_KERNEL_H_

#include <cstdint>

#include "kernels/job/offset_scan.h"

namespace variate::cuda {

// One warp's.
inline constexpr uint32_t kScannedSegments = 4096;

struct ScanWork {
  const uint64_t* offsets = nullptr;
  uint64_t segments = 0;
  uint64_t stride = 0;
  // One for each warp. If `marks` is null the warp writes it. Otherwise the warp writes its marks,
  // after as many as its digest counts.
  OffsetDigest* digests = nullptr;
  Mark* marks = nullptr;
};

// Takes a `ScanWork`, in blocks of one warp.
const void* ScanKernel();

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_OFFSET_KERNEL_H_
