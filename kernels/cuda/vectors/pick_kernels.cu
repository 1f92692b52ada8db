// The kernels that pick items, and those that move a pass's numbers.
#include <algorithm>

#include "kernels/cuda/vectors/vector_kernels.h"
#include "kernels/cuda/warp.cuh"

namespace variate::cuda {
namespace {

using vectors::RunBlocks;
using vectors::Subset;

constexpr uint32_t kThreads = 256;
// Picks that share a block of words.
constexpr uint32_t kQuad = 4;

__device__ uint32_t ThreadNumber() { return blockIdx.x * kThreads + threadIdx.x; }

// A thread makes a quad. The warp's quads are consecutive numbers, which it writes in order.
__global__ void WritePicks(const vectors::Picks picks, const VectorPass pass, uint32_t quads) {
  __shared__ uint64_t items[kThreads * kQuad];
  const uint32_t sample = ThreadNumber() / quads;
  const uint32_t first = ThreadNumber() % quads * kQuad;
  const uint32_t place = sample * picks.size + first;
  const uint32_t count = sample < pass.count ? min(kQuad, picks.size - first) : 0;
  const uint32_t start = __shfl_sync(kWholeWarp, place, 0);
  const uint32_t end =
      min(__shfl_sync(kWholeWarp, place + count, kWarpThreads - 1), pass.count * picks.size);
  uint64_t* staged = items + (threadIdx.x - Lane()) * kQuad;
  RunBlocks blocks(Advance(pass.address, sample));
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kQuad; ++i) {
    if (i < count) staged[place - start + i] = picks.picker.Pick(blocks, first + i);
  }
  __syncwarp();
  for (uint32_t i = start + Lane(); i < end; i += kWarpThreads) {
    pass.output.Put(i, staged[i - start]);
  }
}

__global__ void WriteLonePicks(const vectors::LonePick pick, const VectorPass pass) {
  if (const uint32_t i = ThreadNumber(); i < pass.count) {
    pass.output.Put(i, pick.picker.At(Advance(pass.address, i)));
  }
}

// A block counts for `group` samples, in half words of shared memory.
__global__ void WriteTallies(const vectors::Tally tally, const VectorPass pass, uint32_t group) {
  extern __shared__ uint32_t pairs[];
  const uint32_t first = blockIdx.x * group;
  const uint32_t samples = min(group, pass.count - first);
  const uint32_t numbers = samples * tally.size;
  for (uint32_t i = threadIdx.x; 2 * i < numbers; i += kThreads) pairs[i] = 0;
  __syncthreads();
  // Neighbouring lanes count for different samples, and so seldom wait for each other.
  const uint32_t sharers = max(kThreads / samples, 1u);
  for (uint32_t task = threadIdx.x; task < samples * sharers; task += kThreads) {
    const uint32_t sample = task % samples;
    RunBlocks blocks(Advance(pass.address, first + sample));
    for (uint32_t quad = task / samples; quad * kQuad < tally.trials; quad += sharers) {
      VARIATE_UNROLL
      for (uint32_t i = 0; i < kQuad; ++i) {
        if (quad * kQuad + i >= tally.trials) break;
        const auto at = static_cast<uint32_t>(sample * tally.size +
                                              blocks.Draw(tally.picker.weighted, quad * kQuad + i));
        atomicAdd(&pairs[at / 2], 1u << at % 2 * 16);
      }
    }
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < numbers; i += kThreads) {
    pass.output.Put(first * tally.size + i, pairs[i / 2] >> i % 2 * 16 & 0xFFFF);
  }
}

// A block is one warp, whose lanes make a subset's next picks. Its hash table is in shared memory,
// unless `tables` is given.
__global__ void WriteSubsets(const Subset subset, const VectorPass pass, uint32_t slots,
                             unsigned long long* tables) {
  extern __shared__ unsigned long long own_table[];
  unsigned long long* taken = tables ? tables + size_t{blockIdx.x} * slots : own_table;
  const uint32_t earlier_lanes = (1u << Lane()) - 1;
  for (uint32_t sample = blockIdx.x; sample < pass.count; sample += gridDim.x) {
    for (uint32_t i = Lane(); i < slots; i += kWarpThreads) taken[i] = Subset::kFree;
    __syncwarp();
    RunBlocks blocks(Advance(pass.address, sample));
    for (uint32_t found = 0, draw = Lane(); found < subset.size; draw += kWarpThreads) {
      const unsigned long long item = subset.picker.Pick(blocks, draw);
      bool is_new = (__match_any_sync(kWholeWarp, item) & earlier_lanes) == 0;
      for (uint32_t slot = Subset::FirstSlot(item, slots); is_new;) {
        const unsigned long long there = atomicCAS(&taken[slot], Subset::kFree, item);
        if (there == Subset::kFree) break;
        is_new = there != item;
        slot = slot + 1 == slots ? 0 : slot + 1;
      }
      const uint32_t new_lanes = __ballot_sync(kWholeWarp, is_new);
      const uint32_t place = found + __popc(new_lanes & earlier_lanes);
      if (is_new && place < subset.size) pass.output.Put(sample * subset.size + place, item);
      found += __popc(new_lanes);
    }
    __syncwarp();
  }
}

__global__ void WriteItems(const uint64_t* items, uint32_t count, const vectors::Output output) {
  if (const uint32_t i = ThreadNumber(); i < count) output.Put(i, items[i]);
}

// A thread copies a few numbers of one sample, which share a sector of memory.
constexpr uint32_t kCopiedColumns = 8;

template <typename T>
__global__ void WriteColumns(const T* rows, uint32_t count, uint32_t size, T* columns,
                             uint32_t capacity) {
  const uint32_t sample = ThreadNumber();
  const uint32_t first = blockIdx.y * kCopiedColumns;
  for (uint32_t i = first; i < min(first + kCopiedColumns, size) && sample < count; ++i) {
    columns[i * capacity + sample] = rows[sample * size + i];
  }
}

}  // namespace

void Enqueue(const vectors::Picks& picks, const VectorPass& pass) {
  const uint32_t quads = DivideUp(picks.size, kQuad);
  WritePicks<<<DivideUp(pass.count * quads, kThreads), kThreads, 0, pass.stream>>>(picks, pass,
                                                                                   quads);
}

void Enqueue(const vectors::LonePick& pick, const VectorPass& pass) {
  WriteLonePicks<<<DivideUp(pass.count, kThreads), kThreads, 0, pass.stream>>>(pick, pass);
}

void Enqueue(const vectors::Tally& tally, const VectorPass& pass) {
  constexpr uint32_t kBlockCounts = 8192;
  constexpr uint32_t kBlockTrials = 32768;
  const uint32_t group =
      std::max(std::min(kBlockCounts / tally.size, kBlockTrials / (tally.trials + 1)), 1u);
  const size_t bytes = DivideUp(group * tally.size, 2) * sizeof(uint32_t);
  WriteTallies<<<DivideUp(pass.count, group), kThreads, bytes, pass.stream>>>(tally, pass, group);
}

void Enqueue(const Subset& subset, const VectorPass& pass) {
  constexpr size_t kMostSharedBytes = 40 << 10;
  constexpr uint32_t kMostBlocks = 1 << 14;
  // The last round may find a warp's worth too many.
  const uint32_t slots = subset.slots() + 2 * kWarpThreads;
  const size_t bytes = slots * sizeof(uint64_t);
  const bool shared = bytes <= kMostSharedBytes;
  const uint32_t blocks =
      std::min(pass.count, shared ? kMostBlocks : static_cast<uint32_t>(kWorkspaceBytes / bytes));
  WriteSubsets<<<blocks, kWarpThreads, shared ? bytes : 0, pass.stream>>>(
      subset, pass, slots, shared ? nullptr : static_cast<unsigned long long*>(pass.workspace));
}

void EnqueueItems(const uint64_t* items, uint32_t count, const VectorPass& pass) {
  WriteItems<<<DivideUp(count, kThreads), kThreads, 0, pass.stream>>>(items, count, pass.output);
}

void EnqueueColumns(uint32_t size, void* columns, uint32_t capacity, const VectorPass& pass) {
  const auto enqueue = [&]<typename T>(T) {
    const dim3 blocks(DivideUp(pass.count, kThreads), DivideUp(size, kCopiedColumns));
    WriteColumns<<<blocks, kThreads, 0, pass.stream>>>(static_cast<const T*>(pass.output.values),
                                                       pass.count, size, static_cast<T*>(columns),
                                                       capacity);
  };
  if (pass.output.wide) return enqueue(uint64_t{});
  enqueue(uint32_t{});
}

}  // namespace variate::cuda
