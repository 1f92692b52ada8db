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
  __device__ __forceinline__ auto Try(uint32_t word, uint64_t offset) const {
    SampleWords<Sampler::kWords> words(At(work_, offset), word);
    return sampler_.Try(tables_, words);
  }

  __device__ __forceinline__ typename Sampler::Value operator()(uint32_t word,
                                                                uint64_t offset) const {
    const auto attempt = Try(word, offset);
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

// Numbers that one store writes, or their words.
template <typename T, int kSize>
struct alignas(kSize * sizeof(T)) Group {
  T of[kSize];
};

// Writes those of a group's numbers that are flagged in `wanted` and lie in the slice.
template <typename Sampler, int kGroup>
__device__ __noinline__ void WriteSingly(const EngineWork& work, const Inverter<Sampler> invert,
                                         Group<uint32_t, kGroup> words, uint32_t index,
                                         uint32_t wanted) {
#pragma unroll 1
  for (; wanted != 0; wanted >>= 1, ++index) {
    if (wanted % 2 == 1 && index < work.count * work.dimensions) {
      static_cast<typename Sampler::Value*>(work.values)[index] =
          invert(words.of[0], CoordinateAddress(work.address, index % work.dimensions).offset +
                                  index / work.dimensions);
    }
    VARIATE_UNROLL
    for (int i = 1; i < kGroup; ++i) words.of[i - 1] = words.of[i];
  }
}

// A thread makes the same group of numbers in each of its rows, so it keeps its dimensions. The
// plain words of a batch's rows differ by two flips.
template <typename Sampler>
__device__ __forceinline__ void RunSobol(const EngineWork& work) {
  using T = typename Sampler::Value;
  constexpr int kGroup = SobolGrid::kGroupBytes / sizeof(T);
  constexpr int kRows = 1 << SobolGrid::kBatchLevel;
  static_assert(kRows == 4);
  const Inverter<Sampler> invert(work);
  const SobolGrid& grid = work.grid;
  const uint32_t thread = blockIdx.x * kBlockThreads + threadIdx.x;
  const uint32_t first_batch = thread / grid.groups * grid.own_batches;
  if (first_batch >= grid.batches) return;
  __builtin_assume(grid.level > 0);
  const int batch_level = grid.level + SobolGrid::kBatchLevel;
  const uint32_t length = work.dimensions << grid.level;
  const uint32_t place = thread % grid.groups * kGroup - grid.overhang;
  uint32_t point = grid.first_point + (first_batch << batch_level);
  // It wraps before the slice's start.
  uint32_t index = (point - static_cast<uint32_t>(work.address.offset)) * work.dimensions + place;

  struct {
    SobolDimension sobol;
    uint64_t offset;
    // These are reversed.
    uint32_t plain;
    uint32_t flips[2];
  } own[kGroup];
  uint32_t in_row = 0;
  VARIATE_UNROLL
  for (int i = 0; i < kGroup; ++i) {
    if (place + i < length) in_row |= 1 << i;
    const uint32_t at = min(place + i, length - 1);
    const SobolDimension sobol(work.directions, work.address, at % work.dimensions);
    own[i] = {sobol,
              CoordinateAddress({.offset = at / work.dimensions}, at % work.dimensions).offset,
              Reverse(sobol.Plain(point + at / work.dimensions)),
              {Reverse(sobol.Flip(grid.level)), Reverse(sobol.Flip(grid.level + 1))}};
  }
  if (in_row == 0) return;
  const uint32_t numbers = work.count * work.dimensions;
  const uint32_t whole_starts =
      in_row == (1 << kGroup) - 1 && numbers >= kGroup ? numbers - kGroup + 1 : 0;
  T* const values = static_cast<T*>(work.values);
  __builtin_assume(__isGlobal(values));

  const auto words_of = [&](int row) {
    Group<uint32_t, kGroup> words;
    VARIATE_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      words.of[i] = own[i].sobol.FromReversed(own[i].plain ^ (row & 1 ? own[i].flips[0] : 0) ^
                                              (row & 2 ? own[i].flips[1] : 0));
    }
    return words;
  };

  for (uint32_t left = min(grid.own_batches, grid.batches - first_batch); left > 0; --left) {
    // They load while the batch is made. The last has no next point.
    const uint32_t next_point = (left > 1 ? point : 0) + (1u << batch_level);
    uint32_t changes[kGroup];
    VARIATE_UNROLL
    for (int i = 0; i < kGroup; ++i) changes[i] = own[i].sobol.Change(next_point, batch_level);
    uint32_t unwritten = 0;
#pragma unroll(Sampler::kCost == 1 ? kRows : 1)
    for (int row = 0; row < kRows; ++row) {
      const Group<uint32_t, kGroup> words = words_of(row);
      Group<T, kGroup> group;
      bool accepted = true;
      VARIATE_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        const auto attempt = invert.Try(words.of[i], own[i].offset + point + (row << grid.level));
        group.of[i] = attempt.value;
        accepted &= attempt.accepted;
      }
      const uint32_t at = index + row * length;
      // Stored whatever was rejected, which keeps the rows free of branches.
      if (at < whole_starts) *reinterpret_cast<Group<T, kGroup>*>(values + at) = group;
      if (!accepted || at >= whole_starts) unwritten |= 1 << row;
    }
    for (; unwritten != 0; unwritten &= unwritten - 1) {
      const int row = __ffs(unwritten) - 1;
      WriteSingly(work, invert, words_of(row), index + row * length, in_row);
    }
    VARIATE_UNROLL
    for (int i = 0; i < kGroup; ++i) own[i].plain ^= Reverse(changes[i]);
    point = next_point;
    index += kRows * length;
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ENGINE_KERNELS_CUH_
