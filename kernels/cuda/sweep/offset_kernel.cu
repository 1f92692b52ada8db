#include "kernels/cuda/sweep/offset_kernel.h"
#include "kernels/cuda/warp.cuh"

namespace variate::cuda {
namespace {

__global__ void Scan(const ScanWork work) {
  constexpr int kAtOnce = 8;
  const uint64_t first = uint64_t{blockIdx.x} * kScannedSegments;
  const uint64_t end = Min(first + kScannedSegments, work.segments);
  uint64_t marks = work.marks != nullptr ? work.digests[blockIdx.x].marks : 0;
  OffsetDigest digest;
  for (uint64_t start = first; start < end; start += kAtOnce * kWarpThreads) {
    bool marked[kAtOnce];
    VARIATE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      // A digest may take a segment twice, and so the loads need no branch.
      const uint64_t segment = start + i * kWarpThreads + Lane();
      digest.Add(work.offsets, Min(segment, end - 1));
      marked[i] = HasMark(work.offsets, Min(segment, end - 1), work.stride) && segment < end;
    }
    VARIATE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      const uint64_t segment = start + i * kWarpThreads + Lane();
      const uint32_t lanes = __ballot_sync(kWholeWarp, marked[i]);
      if (marked[i] && work.marks != nullptr) {
        work.marks[marks + __popc(lanes & ((1u << Lane()) - 1))] = {segment, work.offsets[segment]};
      }
      marks += __popc(lanes);
    }
  }
  for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
    digest.Merge({__shfl_xor_sync(kWholeWarp, digest.shortest, distance),
                  __shfl_xor_sync(kWholeWarp, digest.longest, distance),
                  __shfl_xor_sync(kWholeWarp, digest.first_fall, distance)});
  }
  digest.marks = marks;
  if (Lane() == 0 && work.marks == nullptr) work.digests[blockIdx.x] = digest;
}

}  // namespace

const void* ScanKernel() { return reinterpret_cast<const void*>(Scan); }

}  // namespace variate::cuda
