// The kernels that feed a sampler from XORWOW and Sobol. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_ENGINE_KERNELS_CUH_
#define VARIATE_KERNELS_CUDA_ENGINE_KERNELS_CUH_

#include "kernels/cuda/engine_work.h"
#include "kernels/cuda/shared_tables.cuh"
#include "variate/engines/sobol.h"

namespace variate::cuda {

// Turns an engine's words into values. All threads of the block construct it.
template <typename Sampler>
class Inverter {
  using Tables = SharedTables<Sampler::kTable>;

 public:
  __device__ __forceinline__ explicit Inverter(const EngineWork& work)
      : work_(work), sampler_(Unpack<Sampler>(work.sampler, work.cells)) {
    __shared__ Tables tables;
    tables_ = tables.Load(sampler_);
    __syncthreads();
  }

  // `offset` is where the value finds its further words.
  __device__ __forceinline__ typename Sampler::Value operator()(uint32_t word,
                                                                uint64_t offset) const {
    SampleWords<Sampler::kWords> words(At(work_, offset), word);
    const auto attempt = sampler_.Try(tables_, words);
    return attempt.accepted ? attempt.value : ByDefinition(work_, word, offset);
  }

 private:
  __device__ __forceinline__ static Address At(const EngineWork& work, uint64_t offset) {
    return {Engine::kPhilox, work.address.seed, work.address.subsequence, offset};
  }

  __device__ __noinline__ static typename Sampler::Value ByDefinition(const EngineWork& work,
                                                                      uint32_t word,
                                                                      uint64_t offset) {
    SampleWords<Sampler::kWords> words(At(work, offset), word);
    return Unpack<Sampler>(work.sampler, work.cells).Sample(PlainTables(), words);
  }

  const EngineWork& work_;
  const Sampler sampler_;
  typename Tables::View tables_;
};

// The grid has a thread for each lane of each chunk, up to the chunk with the next draw's first
// row.
template <typename Sampler>
__device__ __forceinline__ void RunXorwow(const EngineWork& work) {
  const Inverter<Sampler> invert(work);
  const uint32_t thread = blockIdx.x * kBlockThreads + threadIdx.x;
  const uint32_t lane = thread % kXorwowLanes;
  const uint32_t chunk = thread / kXorwowLanes;
  XorwowState<uint32_t> state;
  VARIATE_UNROLL
  for (int i = 0; i < kXorwowWords; ++i) state.word[i] = work.states->word[i][lane];
  if (chunk > 0) state = state.After(work.chunk_jumps[chunk].terms);

  // Rows count from the slice's first. The last is the next draw's first.
  const uint32_t skipped = work.address.offset % kXorwowLanes;
  const uint32_t last_row = (skipped + work.count) / kXorwowLanes;
  const uint32_t first_row = chunk << kXorwowChunkLevel;
  const uint32_t rows = min(last_row - first_row, 1u << kXorwowChunkLevel);
  uint32_t counter =
      XorwowSeed(work.address.seed).CounterOf(work.address.offset / kXorwowLanes + first_row);
  // It wraps for the lanes before the slice's start.
  uint32_t index = first_row * kXorwowLanes + lane - skipped;
  auto* values = static_cast<typename Sampler::Value*>(work.values);
  __builtin_assume(__isGlobal(values));
  const auto write_row = [&] {
    const uint32_t word = state.Step() + counter;
    if (index < work.count) values[index] = invert(word, work.address.offset + index);
    counter += kXorwowIncrement;
    index += kXorwowLanes;
  };
  // A state's words are back in their registers after kXorwowWords steps. Asked to unroll by that
  // number, CUDA 13.0 rounds the number of passes up.
#pragma unroll 1
  for (uint32_t i = 0; i < rows / kXorwowWords; ++i) {
    VARIATE_UNROLL
    for (int j = 0; j < kXorwowWords; ++j) write_row();
  }
#pragma unroll 1
  for (uint32_t i = 0; i < rows % kXorwowWords; ++i) write_row();
  if (chunk != last_row >> kXorwowChunkLevel) return;
  VARIATE_UNROLL
  for (int i = 0; i < kXorwowWords; ++i) work.next_states->word[i][lane] = state.word[i];
  write_row();
}

// The grid has at least a thread for each coordinate of the first 2^`level` points.
template <typename Sampler>
__device__ __forceinline__ void RunSobol(const EngineWork& work) {
  const Inverter<Sampler> invert(work);
  const uint32_t thread = blockIdx.x * kBlockThreads + threadIdx.x;
  const uint32_t dimension = thread % work.dimensions;
  const uint32_t stride = 1u << work.level;
  uint32_t index = thread / work.dimensions;
  if (index >= min(stride, work.count)) return;
  const SobolDimension sobol(work.directions, work.address, dimension);
  const uint64_t first_offset = CoordinateAddress(work.address, dimension).offset;
  const auto first_point = static_cast<uint32_t>(work.address.offset);
  auto* value = static_cast<typename Sampler::Value*>(work.values) + thread;
  __builtin_assume(__isGlobal(value));
  for (uint32_t plain = sobol.Plain(first_point + index);; value += work.dimensions << work.level) {
    *value = invert(sobol.Scramble(plain), first_offset + index);
    if ((index += stride) >= work.count) return;
    plain ^= sobol.Change(first_point + index, work.level);
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ENGINE_KERNELS_CUH_
