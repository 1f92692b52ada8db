// The kernels that count a tile's values in bins: a histogram's, or a window's. Each warp takes one
// piece. Only NVRTC compiles this file.
#ifndef VARIATE_KERNELS_CUDA_SWEEP_COUNT_CUH_
#define VARIATE_KERNELS_CUDA_SWEEP_COUNT_CUH_

#include "kernels/cuda/sweep/piece.cuh"

namespace variate::cuda {

__device__ __forceinline__ unsigned long long* Atomic(uint64_t* word) {
  return reinterpret_cast<unsigned long long*>(word);
}

// A warp's counts. They gather in shared memory, where they fit and the values are many.
class Bins {
 public:
  __device__ __forceinline__ Bins(uint64_t* totals, uint32_t bins, uint32_t values)
      : totals_(totals), shared_bins_(bins <= Window::kBins && 4 * values >= bins ? bins : 0) {
    for (uint32_t i = Lane(); i < shared_bins_; i += kWarpThreads) Shared()[i] = 0;
    __syncwarp();
  }

  __device__ __forceinline__ void Add(uint32_t bin) const {
    if (shared_bins_ > 0) {
      atomicAdd(&Shared()[bin], 1);
    } else if (const uint32_t alike = __match_any_sync(__activemask(), bin);
               Lane() + 1 == __ffs(alike)) {
      atomicAdd(Atomic(totals_ + bin), __popc(alike));
    }
  }

  __device__ __forceinline__ void Flush() const {
    __syncwarp();
    for (uint32_t i = Lane(); i < shared_bins_; i += kWarpThreads) {
      if (Shared()[i] != 0) atomicAdd(Atomic(totals_ + i), Shared()[i]);
    }
  }

 private:
  __device__ __forceinline__ static uint32_t* Shared() {
    __shared__ uint32_t counts[kBlockWarps][Window::kBins];
    return counts[threadIdx.x / kWarpThreads];
  }

  uint64_t* totals_;
  uint32_t shared_bins_;
};

template <typename Form, typename Visit>
__device__ __forceinline__ void ForEachValue(const Piece<Form>& piece, Visit visit) {
  constexpr int kAtOnce = 16;
  uint32_t place = Lane();
#pragma unroll 1
  for (; place + (kAtOnce - 1) * kWarpThreads < piece.count; place += kAtOnce * kWarpThreads) {
    typename Form::Value values[kAtOnce];
    piece.template Read<kAtOnce>(place, kWarpThreads, values);
    VARIATE_UNROLL
    for (int i = 0; i < kAtOnce; ++i) visit(values[i]);
  }
#pragma unroll 1
  for (; place < piece.count; place += kWarpThreads) {
    typename Form::Value value[1];
    piece.template Read<1>(place, 0, value);
    visit(value[0]);
  }
}

template <typename Form>
__device__ __forceinline__ void CountBins(const GridWork& work) {
  using Value = typename Form::Value;
  const Piece<Form> piece(work, WarpOfGrid());
  if (!piece.wanted) return;
  const Binning binning = work.sweep.binning;
  const auto* thresholds = static_cast<const Value*>(work.sweep.thresholds);
  const Bins bins(work.sweep.words + uint64_t{piece.result} * binning.slots, binning.slots,
                  piece.count);
  ForEachValue(piece, [&](Value x) { bins.Add(binning.AnySlot(x, thresholds)); });
  bins.Flush();
}

template <typename Form>
__device__ __forceinline__ void CountWindows(const GridWork& work) {
  using Value = typename Form::Value;
  const Piece<Form> piece(work, WarpOfGrid());
  if (!piece.wanted) return;
  uint64_t* words = work.sweep.words + uint64_t{piece.result} * Window::kWords;
  const Bins bins(words, Window::kBins, kTileSize);
  WindowTally<Value> tally(work.sweep.windows[piece.result]);
  ForEachValue(piece, [&](Value x) {
    if (tally.Add(x)) bins.Add(tally.BinOf(x));
  });
  bins.Flush();
  tally.Report([&](uint32_t word, uint64_t value) {
    VARIATE_UNROLL
    for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
      value = Window::Join(word, value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    if (Lane() != 0 || value == 0) return;
    word < Window::kLeastInside ? atomicAdd(Atomic(words + word), value)
                                : atomicMax(Atomic(words + word), value);
  });
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SWEEP_COUNT_CUH_
