// The kernel for samplers of which one thread makes a whole sample.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_STRIPS_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_STRIPS_CUH_

#include "kernels/cuda/shared_tables.cuh"
#include "kernels/cuda/vectors/vector_kernels.h"

namespace variate::cuda {

// A thread makes this many numbers at a time, in shared memory. The warp then writes each thread's
// with one store.
inline constexpr uint32_t kPiece = kWarpThreads;

// What one thread makes: as many samples as fit a piece, or one sample in several pieces.
struct Strip {
  Address address;
  uint32_t samples;
};

VARIATE_INLINE uint32_t SamplesInStrip(uint32_t size) { return size < kPiece ? kPiece / size : 1; }

// `Maker` is built from the sampler and the strip, and has:
//
//   Value, kTable, kResidentBlocks
//   Fill(tables, first, count, piece)  Makes `count` numbers from `first`, of each of its samples.
template <typename Maker, typename Sampler>
__global__ __launch_bounds__(kBlockThreads,
                             Maker::kResidentBlocks) void WriteStrips(const Sampler sampler,
                                                                      const VectorPass pass) {
  using T = typename Maker::Value;
  __shared__ SharedTables<Maker::kTable> shared_tables;
  __shared__ T pieces[kBlockThreads][kPiece + 1];
  const auto tables = shared_tables.Load(0);
  __syncthreads();

  const uint32_t size = sampler.size;
  const uint32_t samples = SamplesInStrip(size);
  const uint32_t length = samples * size;
  for (uint32_t own = (blockIdx.x * kBlockThreads + threadIdx.x) * samples;
       own - Lane() * samples < pass.count; own += gridDim.x * kBlockThreads * samples) {
    const uint32_t start = (own - Lane() * samples) * size + Lane();
    const uint32_t end = pass.count * size;
    Maker maker(sampler, {Advance(pass.address, own), samples});
    for (uint32_t first = 0; first < size; first += kPiece) {
      if (own < pass.count)
        maker.Fill(tables, first, min(kPiece, size - first), pieces[threadIdx.x]);
      __syncwarp();
#pragma unroll 8
      for (uint32_t lane = 0; lane < kWarpThreads; ++lane) {
        const uint32_t place = start + lane * length + first;
        const T value = pieces[threadIdx.x - Lane() + lane][Lane()];
        if (first + Lane() >= length || place >= end) continue;
        if constexpr (Real<T>) {
          static_cast<T*>(pass.output.values)[place] = value;
        } else {
          vectors::Output{pass.output.values, pass.output.wide}.Put(place, value);
        }
      }
      __syncwarp();
    }
  }
}

template <typename Maker, typename Sampler>
void EnqueueStrips(const Sampler& sampler, const VectorPass& pass) {
  const uint32_t jobs = DivideUp(pass.count, kBlockThreads * SamplesInStrip(sampler.size));
  // Enough to fill any device several times, and no more, since each has to load its tables.
  const uint32_t blocks = DivideUp(jobs, DivideUp(jobs, 4096));
  WriteStrips<Maker><<<blocks, kBlockThreads, 0, pass.stream>>>(sampler, pass);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_STRIPS_CUH_
