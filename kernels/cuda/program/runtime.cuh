// What the code that `Emit` writes stands on. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_RUNTIME_CUH_
#define VARIATE_KERNELS_CUDA_PROGRAM_RUNTIME_CUH_

#include "kernels/cuda/program/bit_cast.cuh"
#include "kernels/cuda/program/program_work.h"
#include "kernels/cuda/shared_tables.cuh"
#include "kernels/program/operations.h"
#include "variate/distributions/inverted.h"
#include "variate/draws.h"
#include "variate/engines/sobol.h"

namespace variate::cuda {

using program::FromBits;
using program::ToBits;

// It ends the thread instead of returning, so that a check adds no path on which the lanes of a
// warp would fail to meet again.
[[noreturn]] __device__ __forceinline__ void Fail(const ProgramWork& work, uint32_t run,
                                                  const FailedRun& cause) {
  atomicMin(&work.stops->failed, run);
  work.stops->cause = cause;
  *work.stopped = 1;
  asm volatile("exit;");
  __builtin_unreachable();
}

template <typename T>
__device__ __forceinline__ T Input(const ProgramWork& work, int input, int64_t index) {
  return __ldg(static_cast<const T*>(work.bindings.inputs[input].values) + index);
}

template <typename Stored, int kCount, typename T>
__device__ __forceinline__ void Output(const Destination& to, uint32_t run, const T* values) {
  if (to.start == nullptr) return;
  unsigned char* place = to.start + uint64_t{run} * to.run_bytes;
  __builtin_assume(__isGlobal(place));
#pragma unroll(kCount <= 64 ? kCount : 4)
  for (int i = 0; i < kCount; ++i, place += to.number_bytes) {
    const auto bits = BitCast<UintOf<Stored>>(ops::Canonical(static_cast<Stored>(values[i])));
    auto* words = reinterpret_cast<uint32_t*>(place);
    words[0] = static_cast<uint32_t>(bits);
    if constexpr (sizeof(bits) == 8) words[1] = bits >> 32;
  }
}

// The block's copy of a table if the program is likely to need it. All threads construct it.
template <Table kTable, bool kNeeded>
struct NeededTable {
  using Shared = SharedTables<kNeeded ? kTable : Table::kNone>;

  __device__ __forceinline__ NeededTable() {
    __shared__ Shared shared;
    view = shared.Load(0);
  }

  __device__ __forceinline__ auto Get() const {
    if constexpr (kNeeded) {
      return view;
    } else {
      return PlainTables();
    }
  }

  typename Shared::View view;
};

template <bool kNormalRows, bool kZigguratEdges>
struct ProgramTables {
  __device__ __forceinline__ ProgramTables() { __syncthreads(); }

  __device__ __forceinline__ auto Row(uint32_t row_end) const { return rows.Get().Row(row_end); }
  __device__ __forceinline__ double Edge(uint32_t index) const { return edges.Get().Edge(index); }

  NeededTable<Table::kNormalRows, kNormalRows> rows;
  NeededTable<Table::kZigguratEdges, kZigguratEdges> edges;
};

// A thread's eight words in shared memory. All threads construct it.
class Ring {
 public:
  __device__ __forceinline__ Ring() {
    __shared__ uint32_t rings[8][kBlockThreads];
    first_ = InRegister(__cvta_generic_to_shared(&rings[0][threadIdx.x]));
  }

  __device__ __forceinline__ uint32_t* From(uint32_t index) const {
    return static_cast<uint32_t*>(__cvta_shared_to_generic(first_ + index * kBlockThreads * 4));
  }

 private:
  uint32_t first_;
};

// One run's words, as `Draws` deals them. They wait in a ring of two blocks, and when one lane runs
// short, all that have room take a block. So lanes that branches have put out of step still share
// the cost of Philox.
class RunWords {
 public:
  __device__ __forceinline__ RunWords(const Address& address, Ring ring)
      : address_(address), ring_(ring) {}

  // Afterwards at least `count` words wait. It is at most 4.
  __device__ __forceinline__ void Reserve(uint32_t count) {
    const uint32_t waiting = made_ - taken_;
    const bool any_short = __any_sync(__activemask(), waiting < count);
    if (waiting < count || (any_short && waiting <= 4)) {
      const Block block = Philox(
          Counter(address_.offset, address_.subsequence, Tag::kDraws, made_ / 4), address_.seed);
      VARIATE_UNROLL
      for (int i = 0; i < 4; ++i) ring_.From(made_ & 4)[i * kBlockThreads] = block.word[i];
      made_ += 4;
    }
  }

  __device__ __noinline__ void ReserveOutlined(uint32_t count) { Reserve(count); }

  // Its words must be waiting. `sobol_directions` is as in `Bindings`.
  template <typename Distribution, typename Tables>
  __device__ __forceinline__ typename Distribution::Value Draw(const Distribution& distribution,
                                                               const Tables& tables,
                                                               const uint32_t* sobol_directions) {
    constexpr int kCount = Distribution::kDrawWords;
    DrawStart<kCount> start = {{}, taken_};
    VARIATE_UNROLL
    for (uint32_t& word : start.words) word = *ring_.From(taken_++ % 8);
    if (const uint32_t dimension = start.words_before / kInvertedWords;
        sobol_directions != nullptr && dimension < kSobolDimensions) {
      const SobolDimension sobol(sobol_directions, address_, dimension);
      start.words[kCount - 1] = sobol.Scramble(sobol.Plain(address_.offset));
    }
    return MakeDraw(distribution, address_, start, tables);
  }

 private:
  const Address address_;
  const Ring ring_;
  uint32_t taken_ = 0;
  uint32_t made_ = 0;
};

// Warps claim their runs in order, so what is finished when time runs out is a range from the
// first. A claim is sized to take about kClaimCycles, which keeps the counter from being crowded.
template <typename Program>
__device__ __forceinline__ void RunAll(const ProgramWork& work) {
  constexpr float kClaimCycles = 40'000;
  constexpr float kMostRounds = 64;
  const typename Program::Tables tables;
  const Ring ring;
  const uint32_t threads = gridDim.x * kBlockThreads;
  const int64_t start = clock64();
  // Few runs spread over all blocks, so that each warp has a cache to itself.
  uint32_t first = (threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x) * kWarpThreads;
  uint32_t rounds = 1;
  for (int64_t last_claim = start; first < work.count;) {
    const uint32_t end = min(first + rounds * kWarpThreads, work.count);
    for (; first < end; first += kWarpThreads) {
      if (const uint32_t run = first + Lane(); run < end) {
        Program::Run(work, run, tables, RunWords(Advance(work.address, run), ring));
      }
      // The runs of a claim may turn out to be far slower than those before.
      if (__any_sync(kWholeWarp, clock64() - last_claim > work.cycles) &&
          first + kWarpThreads < end) {
        atomicMin(&work.stops->dropped, first + kWarpThreads);
        *work.stopped = 1;
        return;
      }
    }
    if (threads >= work.count) return;
    const int64_t now = clock64();
    if (__any_sync(kWholeWarp, now - start > work.cycles)) {
      *work.stopped = 1;
      return;
    }
    // Any lane may have failed and gone.
    const int leader = __ffs(__ballot_sync(kWholeWarp, true)) - 1;
    if (Lane() == leader) {
      const float fitting = __fdividef(rounds * kClaimCycles, now - last_claim);
      rounds = fminf(fmaxf(fitting, 1), kMostRounds);
      first = threads + 1 + atomicAdd(&work.stops->claimed, rounds * kWarpThreads);
    }
    rounds = __shfl_sync(kWholeWarp, rounds, leader);
    first = __shfl_sync(kWholeWarp, first, leader);
    last_claim = now;
  }
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_RUNTIME_CUH_
