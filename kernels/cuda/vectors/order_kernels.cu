// The kernels that put items in the order of their keys.
#include <algorithm>
#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/vectors/vector_kernels.h"
#include "variate/distributions/bits.h"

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

constexpr uint32_t kDealShare = 4;
constexpr uint32_t kDealThreads = kBlockItems / kDealShare;
// A thread asks for room once for this many keys.
constexpr int kKeys = 2 * kQuad;
// Of shared memory: an item, and its place in the order of the buckets.
constexpr uint32_t kBytesPerFound = sizeof(Keyed) + sizeof(uint16_t);

// A block makes the keys of `items` items, of which it keeps those that fall in the band. It asks
// each bucket once for room, and writes in the order of the buckets: the more items it holds, the
// fewer stores those take.
__global__ __launch_bounds__(kDealThreads) void Deal(const Order order, const Band band,
                                                     const VectorPass pass, uint32_t items,
                                                     uint32_t least_key, uint32_t most_key) {
  using Scan = cub::BlockScan<uint32_t, kDealThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  const uint32_t capacity = band.dealt;
  extern __shared__ Keyed found[];
  auto* const in_order = reinterpret_cast<uint16_t*>(found + capacity);
  __shared__ uint32_t places[kBlockItems];
  __shared__ uint32_t found_count;
  __shared__ typename Scan::TempStorage scan;
  const uint32_t first_own = threadIdx.x * kDealShare;
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kDealShare; ++i) places[first_own + i] = 0;
  if (threadIdx.x == 0) found_count = 0;
  __syncthreads();

  const Address address = Advance(pass.address, blockIdx.y);
  const uint32_t end = min((blockIdx.x + 1) * items, order.items);
  for (uint32_t round = blockIdx.x * items; round < end; round += kDealThreads * kKeys) {
    const uint32_t first = round + threadIdx.x * kKeys;
    uint32_t keys[kKeys];
    vectors::DrawGroup<samplers::Bits<uint32_t>, kKeys>(address, PhiloxKeys(address.seed),
                                                        first / kKeys)
        .DrawAll({}, PlainTables(), keys);
    // A bit for each key.
    uint32_t inside = 0;
    VARIATE_UNROLL
    for (int i = 0; i < kKeys; ++i) {
      if (keys[i] - least_key <= most_key - least_key) inside |= 1 << i;
    }
    inside &= (1 << min(max(end, first) - first, kKeys)) - 1;
    Keyed* to = found + min(atomicAdd(&found_count, __popc(inside)), capacity - kKeys);
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kKeys; ++i) {
      if (inside >> i & 1) *to++ = {keys[i], first + i};
    }
  }
  __syncthreads();

  const uint32_t count = min(found_count, capacity);
  const auto bucket_of = [&](const Keyed& keyed) {
    return band.buckets.Of(keyed.key) - band.first;
  };
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += kDealThreads) {
    atomicAdd(&places[bucket_of(found[i])], 1);
  }
  __syncthreads();
  Workspace& workspace = *static_cast<Workspace*>(pass.workspace);
  const uint32_t first_bucket = blockIdx.y * band.count;
  uint32_t starts[kDealShare];
  uint32_t before[kDealShare];
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kDealShare; ++i) {
    starts[i] = places[first_own + i];
    before[i] =
        starts[i] > 0 ? atomicAdd(&workspace.sizes[first_bucket + first_own + i], starts[i]) : 0;
  }
  Scan(scan).ExclusiveSum(starts, starts);
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kDealShare; ++i) places[first_own + i] = starts[i];
  __syncthreads();
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += kDealThreads) {
    in_order[atomicAdd(&places[bucket_of(found[i])], 1)] = i;
  }
  __syncthreads();
  // From a place in that order to one in the bucket.
  VARIATE_UNROLL
  for (uint32_t i = 0; i < kDealShare; ++i) places[first_own + i] = before[i] - starts[i];
  __syncthreads();
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < count; i += kDealThreads) {
    const Keyed keyed = found[in_order[i]];
    const uint32_t place = i + places[bucket_of(keyed)];
    if (place < kBlockItems) workspace.buckets[first_bucket + bucket_of(keyed)][place] = keyed;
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
    // What an average bucket fills is loaded before `count` has come.
    if (i < kBucketItems / kThreads || at < count) {
      own[i].keyed = workspace.buckets[blockIdx.y * band.count + blockIdx.x][at];
    }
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
  const uint32_t wanted = min(count, order.size - start);
  pass.output.From(blockIdx.y * order.size + start).Visit([&](auto* to, auto number_of) {
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kShare; ++i) {
      const uint32_t at = i * kThreads + threadIdx.x;
      // Streaming stores leave the cache to the buckets.
      if (at < wanted) __stcs(to + at, number_of(sorter.items[at]));
    }
  });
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

uint32_t PrepareToDeal() {
  int device = 0;
  int bytes = 0;
  cudaFuncAttributes attributes = {};
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  cudaFuncGetAttributes(&attributes, Deal);
  bytes -= static_cast<int>(attributes.sharedSizeBytes);
  cudaFuncSetAttribute(Deal, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  return std::min<uint32_t>(bytes / kBytesPerFound, UINT16_MAX);
}

void Enqueue(const Order& order, const Band& band, const VectorPass& pass) {
  cudaMemsetAsync(pass.workspace, 0, sizeof(Workspace::sizes), pass.stream);
  const uint32_t capacity = band.dealt;
  const uint32_t at_once = pass.multiprocessors;
  // As much room to spare as a bucket has.
  const double average = capacity - 17 * std::sqrt(capacity);
  uint32_t blocks = DivideUp(order.items, average * band.buckets.count / band.count);
  // Whole rounds of blocks finish together.
  if (pass.count == 1 && blocks > at_once) blocks = DivideUp(blocks, at_once) * at_once;
  const uint32_t items = DivideUp(order.items, blocks * kKeys) * kKeys;
  Deal<<<dim3(blocks, pass.count), kDealThreads, capacity * kBytesPerFound, pass.stream>>>(
      order, band, pass, items, band.buckets.FirstKey(band.first),
      band.buckets.FirstKey(band.first + band.count) - 1);
  WriteBuckets<<<dim3(band.count, pass.count), kThreads, 0, pass.stream>>>(order, band, pass);
}

}  // namespace variate::cuda
