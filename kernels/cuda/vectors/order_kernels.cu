// The kernels that put items in the order of their keys.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/vectors/vector_kernels.h"

namespace variate::cuda {
namespace {

using vectors::Order;
using vectors::Race;
using vectors::RunBlocks;

constexpr uint32_t kShare = 8;
constexpr uint32_t kThreads = kBlockItems / kShare;
// Keys that share a block of words.
constexpr uint32_t kQuad = 4;

struct alignas(8) Keyed {
  uint32_t key;
  uint32_t item;
};

struct Workspace {
  uint32_t sizes[kBlockItems];
  Keyed buckets[kBlockItems][kBlockItems];
};
static_assert(sizeof(Workspace) <= kWorkspaceBytes);

// One of a thread's items. Items in lower slots come first.
struct Entry {
  static constexpr uint32_t kNone = ~0u;

  Keyed keyed = {};
  uint32_t slot = kNone;
};

// A counting sort into about as many slots as there are items. Each item then finds its place among
// the few in its slot. It lives in shared memory, and all threads call each method.
class BlockSorter {
 public:
  __device__ __forceinline__ void Clear() {
    Starts() = {};
    __syncthreads();
  }

  // A slot is put in order only if `matters(slot, its first place)`. `wins_tie(place, item, other)`
  // decides between items with equal keys.
  __device__ __forceinline__ void Sort(const Entry (&own)[kShare], auto matters, auto wins_tie) {
    // A slot in the high half, and a place in the low.
    uint32_t places[kShare];
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kShare; ++i) {
      places[i] = own[i].slot == Entry::kNone
                      ? Entry::kNone
                      : own[i].slot << 16 | atomicAdd(&starts_[own[i].slot], 1);
    }
    __syncthreads();
    Counts counts = Starts();
    Scan(scan_).ExclusiveSum(counts.of, counts.of);
    const uint32_t last = Starts().of[kShare - 1];
    Starts() = counts;
    if (threadIdx.x == kThreads - 1) starts_[kBlockItems] = counts.of[kShare - 1] + last;
    if (threadIdx.x == 0) ties_ = 0;
    __syncthreads();

    VARIATE_UNROLL
    for (uint32_t i = 0; i < kShare; ++i) {
      if (places[i] == Entry::kNone) continue;
      places[i] += starts_[places[i] >> 16];
      keys_[places[i] & 0xFFFF] = own[i].keyed.key;
    }
    __syncthreads();
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kShare; ++i) {
      if (places[i] == Entry::kNone) continue;
      const uint32_t slot = places[i] >> 16;
      const uint32_t first = starts_[slot];
      const uint32_t end = starts_[slot + 1];
      uint32_t place = places[i] & 0xFFFF;
      if (end - first > 1 && matters(slot, first)) {
        uint32_t below = first;
        uint32_t equal = 0;
#pragma unroll 1
        for (uint32_t other = first; other < end; ++other) {
          const uint32_t key = keys_[other];
          below += key < own[i].keyed.key;
          equal += key != own[i].keyed.key ? 0 : other < place ? 0x10001 : 0x10000;
        }
        place = below + (equal & 0xFFFF);
        if (equal >> 16 > 1 && place == below)
          tied_[atomicInc(&ties_, kMostTies - 1)] = equal | place;
      }
      items[place] = own[i].keyed.item;
    }
    __syncthreads();
    for (uint32_t tie = threadIdx.x; tie < ties_; tie += kThreads) {
      const uint32_t first = tied_[tie] & 0xFFFF;
      for (uint32_t next = first + 1; next < first + (tied_[tie] >> 16); ++next) {
        const uint32_t item = items[next];
        uint32_t at = next;
        for (; at > first && wins_tie(first, item, items[at - 1]); --at) items[at] = items[at - 1];
        items[at] = item;
      }
    }
    __syncthreads();
  }

  uint32_t items[kBlockItems];

 private:
  static constexpr uint32_t kMostTies = 1024;

  using Scan = cub::BlockScan<uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct alignas(16) Counts {
    uint32_t of[kShare];
  };

  __device__ __forceinline__ Counts& Starts() {
    return reinterpret_cast<Counts*>(starts_)[threadIdx.x];
  }

  alignas(Counts) uint32_t starts_[kBlockItems + 1];
  uint32_t keys_[kBlockItems];
  // For each run of equal keys, its size in the high half and its first place in the low. The
  // largest permutations have about 80.
  uint32_t tied_[kMostTies];
  uint32_t ties_;
  typename Scan::TempStorage scan_;
};

// A block sorts `group` samples at once. Each has a slot for each item of its `quads`.
template <typename Sampler>
__global__ __launch_bounds__(kThreads, 2) void WriteShortOrders(const Sampler sampler,
                                                                const VectorPass pass,
                                                                uint32_t quads, uint32_t group) {
  constexpr bool kRaces = kSame<Sampler, Race>;
  __shared__ BlockSorter sorter;
  sorter.Clear();
  const uint32_t first = blockIdx.x * group;
  const uint32_t samples = min(group, pass.count - first);
  const uint32_t slots = quads * kQuad;
  Entry own[kShare];
  VARIATE_UNROLL
  for (uint32_t part = 0; part < kShare / kQuad; ++part) {
    const uint32_t quad = part * kThreads + threadIdx.x;
    const uint32_t sample = quad / quads;
    RunBlocks blocks(Advance(pass.address, first + sample));
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kQuad; ++i) {
      const uint32_t item = (quad - sample * quads) * kQuad + i;
      if (sample >= samples || item >= sampler.items) break;
      const uint32_t key = sampler.Key(blocks, item);
      // The last slot is for the items that cannot be taken.
      const uint32_t slot = kRaces && key == Race::kNever ? slots - 1 : __umulhi(key, slots - 1);
      own[part * kQuad + i] = {{key, item}, sample * slots + slot};
    }
  }
  sorter.Sort(
      own,
      [&](uint32_t slot, uint32_t place) {
        return !kRaces || place < slot / slots * sampler.items + sampler.size;
      },
      [&](uint32_t place, uint32_t item, uint32_t other) {
        return WinsTie(sampler, Advance(pass.address, first + place / sampler.items), item, other);
      });
  for (uint32_t i = threadIdx.x; i < samples * sampler.size; i += kThreads) {
    const uint32_t left_out = sampler.items - sampler.size;
    pass.output.Put(first * sampler.size + i,
                    sorter.items[left_out == 0 ? i : i + i / sampler.size * left_out]);
  }
}

// A block makes the keys of `quads` quads, of which about kBucketItems fall in the band. It asks
// each bucket once for room.
__global__ __launch_bounds__(kThreads, 3) void Deal(const Order order, const Band band,
                                                    const VectorPass pass, uint32_t quads,
                                                    uint32_t least_key, uint32_t most_key) {
  __shared__ Keyed found[kBlockItems];
  __shared__ uint32_t places[kBlockItems];
  __shared__ uint32_t found_count;
  for (uint32_t i = threadIdx.x; i < band.count; i += kThreads) places[i] = 0;
  if (threadIdx.x == 0) found_count = 0;
  __syncthreads();

  const uint32_t end = min((blockIdx.x + 1) * quads * kQuad, order.items);
  for (uint32_t quad = blockIdx.x * quads + threadIdx.x; quad * kQuad < end; quad += kThreads) {
    RunBlocks blocks(Advance(pass.address, blockIdx.y));
    uint32_t keys[kQuad];
    bool inside[kQuad];
    uint32_t count = 0;
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kQuad; ++i) {
      keys[i] = Order::Key(blocks, quad * kQuad + i);
      count += inside[i] = keys[i] - least_key <= most_key - least_key && quad * kQuad + i < end;
    }
    if (count == 0) continue;
    uint32_t place = min(atomicAdd(&found_count, count), kBlockItems - kQuad);
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kQuad; ++i) {
      if (inside[i]) found[place++] = {keys[i], quad * kQuad + i};
    }
  }
  __syncthreads();

  const uint32_t count = min(found_count, kBlockItems);
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    atomicAdd(&places[band.buckets.Of(found[i].key) - band.first], 1);
  }
  __syncthreads();
  Workspace& workspace = *static_cast<Workspace*>(pass.workspace);
  const uint32_t first_bucket = blockIdx.y * band.count;
  uint32_t starts[kShare];
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShare; ++i) {
    const uint32_t bucket = i * kThreads + threadIdx.x;
    const bool any = bucket < band.count && places[bucket] > 0;
    starts[i] = any ? atomicAdd(&workspace.sizes[first_bucket + bucket], places[bucket]) : 0;
  }
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShare; ++i) places[i * kThreads + threadIdx.x] = starts[i];
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < count; i += kThreads) {
    const uint32_t bucket = band.buckets.Of(found[i].key) - band.first;
    const uint32_t place = atomicAdd(&places[bucket], 1);
    if (place < kBlockItems) workspace.buckets[first_bucket + bucket][place] = found[i];
  }
}

// A block for each bucket of each sample.
__global__ __launch_bounds__(kThreads, 3) void WriteBuckets(const Order order, const Band band,
                                                            const VectorPass pass) {
  using Sum = cub::BlockReduce<uint32_t, kThreads>;
  __shared__ BlockSorter sorter;
  __shared__ typename Sum::TempStorage sum;
  __shared__ uint32_t start;
  const Workspace& workspace = *static_cast<const Workspace*>(pass.workspace);
  const uint32_t* sizes = workspace.sizes + blockIdx.y * band.count;
  const uint32_t count = min(sizes[blockIdx.x], kBlockItems);
  Entry own[kShare];
  uint32_t earlier = 0;
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShare; ++i) {
    const uint32_t at = i * kThreads + threadIdx.x;
    if (at < blockIdx.x) earlier += sizes[at];
    if (at < count) own[i].keyed = workspace.buckets[blockIdx.y * band.count + blockIdx.x][at];
  }
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kShare; ++i) {
    if (i * kThreads + threadIdx.x < count) {
      own[i].slot = band.buckets.SlotOf(own[i].keyed.key, kBlockItems);
    }
  }
  earlier = Sum(sum).Sum(earlier);
  if (threadIdx.x == 0) {
    start = band.before + earlier;
    if (blockIdx.x + 1 == band.count && blockIdx.y == 0) *band.through = start + count;
  }
  sorter.Clear();
  if (start >= order.size) return;
  sorter.Sort(
      own, [](uint32_t, uint32_t) { return true; },
      [&](uint32_t, uint32_t item, uint32_t other) {
        return WinsTie(order, Advance(pass.address, blockIdx.y), item, other);
      });
  for (uint32_t i = threadIdx.x; i < min(count, order.size - start); i += kThreads) {
    pass.output.Put(blockIdx.y * order.size + start + i, sorter.items[i]);
  }
}

template <typename Sampler>
void EnqueueShort(const Sampler& sampler, const VectorPass& pass) {
  const uint32_t quads = DivideUp(sampler.items, kQuad);
  const uint32_t group = kBlockItems / kQuad / quads;
  WriteShortOrders<<<DivideUp(pass.count, group), kThreads, 0, pass.stream>>>(sampler, pass, quads,
                                                                              group);
}

}  // namespace

void Enqueue(const Order& order, const VectorPass& pass) { EnqueueShort(order, pass); }
void Enqueue(const Race& race, const VectorPass& pass) { EnqueueShort(race, pass); }

void Enqueue(const Order& order, const Band& band, const VectorPass& pass) {
  cudaMemsetAsync(pass.workspace, 0, sizeof(Workspace::sizes), pass.stream);
  const uint32_t quads = kBucketItems / kQuad * band.buckets.count / band.count;
  Deal<<<dim3(DivideUp(order.items, quads * kQuad), pass.count), kThreads, 0, pass.stream>>>(
      order, band, pass, quads, band.buckets.FirstKey(band.first),
      band.buckets.FirstKey(band.first + band.count) - 1);
  WriteBuckets<<<dim3(band.count, pass.count), kThreads, 0, pass.stream>>>(order, band, pass);
}

}  // namespace variate::cuda
