// One block's part of the product of a Gaussian vector's factor and its draws.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "kernels/cuda/vectors/normal_groups.cuh"
#include "kernels/cuda/vectors/vector_kernels.h"
#include "kernels/cuda/warp.cuh"

namespace variate::cuda {

// The sums of kRows numbers of kSamples samples. A thread has kOwnSamples samples and a group of
// rows in each of the tile's bands, so all threads leave out the same zeros of a triangular factor.
// kRowLanes threads share a band. All threads call each method.
template <typename T, int kRowLanes, int kOwnSamples>
class ProductTile {
  static constexpr int kGroup = Group<T>::kSize;
  static constexpr int kSampleLanes = kBlockThreads / kRowLanes;

 public:
  static constexpr int kBands = 4;
  static constexpr int kBandRows = kRowLanes * kGroup;
  static constexpr int kRows = kBands * kBandRows;
  static constexpr int kSamples = kSampleLanes * kOwnSamples;
  static_assert(kWholeTileSamples % kSamples == 0);

  // These two lie in shared memory.
  using Column = Group<T>[kRows / kGroup];
  using Draws = Group<T>[kSamples / kGroup];

  // A thread's part of one column and its draws.
  struct Operands {
    Group<T> column[kBands];
    Group<T> draws[kOwnSamples / kGroup];
  };

  // The tiles that take the longest go first.
  static dim3 Grid(uint32_t count, uint32_t size) {
    return {DivideUp(count, kSamples), DivideUp(size, kRows)};
  }

  // Tiles count from the last rows, so that the rows to spare lie where they cost least. `means`
  // is filled in the pipeline.
  __device__ __forceinline__ ProductTile(const vectors::MultivariateNormal<T>& sampler,
                                         Column& means)
      : sampler_(sampler),
        means_(means),
        first_row_((sampler.size + kGroup - 1) / kGroup * kGroup - (blockIdx.y + 1) * kRows) {
    if (threadIdx.x < kRows / kGroup) {
      __pipeline_memcpy_async(means + threadIdx.x, sampler.Mean() + max(FetchedRow(), 0),
                              sizeof(Group<T>));
    }
  }

  // Below 0 in the last tile, unless the rows fill it.
  __device__ __forceinline__ int first_row() const { return first_row_; }

  // The block fetches kColumnsAtOnce columns, and this thread a group of one of them.
  static constexpr int kColumnsAtOnce = kBlockThreads * kGroup / kRows;
  __device__ __forceinline__ static int FetchedColumn() { return threadIdx.x / (kRows / kGroup); }
  __device__ __forceinline__ int FetchedRow() const {
    return first_row_ + static_cast<int>(threadIdx.x % (kRows / kGroup)) * kGroup;
  }

  // The columns that a band needs.
  __device__ __forceinline__ int Reach(int band) const {
    const int end_row = first_row_ + (band + 1) * kBandRows;
    const int rank = sampler_.rank;
    return sampler_.triangular || end_row <= 0 ? min(end_row, rank) : rank;
  }

  template <int kFirstBand>
  __device__ __forceinline__ static void Load(const Column& column, const Draws& draws,
                                              Operands& operands) {
    VARIATE_UNROLL
    for (int band = kFirstBand; band < kBands; ++band) {
      operands.column[band] = column[band * kRowLanes + RowLane()];
    }
    VARIATE_UNROLL
    for (int i = 0; i < kOwnSamples / kGroup; ++i) {
      operands.draws[i] = draws[i * kSampleLanes + SampleLane()];
    }
  }

  template <int kFirstBand>
  __device__ __forceinline__ void Add(const Operands& operands) {
    constexpr int kEnd = kBands * kGroup;
    VARIATE_UNROLL
    for (int s = 0; s < kOwnSamples; ++s) {
      VARIATE_UNROLL
      for (int step = kFirstBand * kGroup; step < kEnd; ++step) {
        // Going to and fro, each product shares a register with the one before.
        const int row = s % 2 == 0 ? step : kEnd - 1 - step + kFirstBand * kGroup;
        T& sum = sums_[row / kGroup][row % kGroup][s];
        sum = Fma(operands.column[row / kGroup].number[row % kGroup],
                  operands.draws[s / kGroup].number[s % kGroup], sum);
      }
    }
  }

  // `values` has `count` samples, from the tile's first. `spare` is shared memory, with a group for
  // each thread.
  __device__ __forceinline__ void Write(T* values, int count, Group<T>* spare) const {
    const int size = sampler_.size;
    if (size % kGroup == 0 && reinterpret_cast<uintptr_t>(values) % sizeof(Group<T>) == 0) {
      const int row = first_row_ + RowLane() * kGroup;
      T* const own = values + (SampleOf(SampleLane(), 0) * size + row);
      return ForEachGroup([&](int band, int s, const Group<T>& group) {
        if (row >= -band * kBandRows && SampleOf(0, s) < count - SampleOf(SampleLane(), 0)) {
          reinterpret_cast<Group<T>*>(own + SampleOf(0, s) * size)[band * kRowLanes] = group;
        }
      });
    }
    // The warp's lanes trade their numbers, so that each store covers consecutive ones.
    __syncthreads();
    ForEachGroup([&](int band, int s, const Group<T>& group) {
      if (first_row_ + (band + 1) * kBandRows <= 0) return;
      spare[SampleLane() * kRowLanes + RowLane()] = group;
      __syncwarp();
      VARIATE_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        const uint32_t at = (threadIdx.x - Lane()) * kGroup + i * kWarpThreads + Lane();
        const uint32_t row = first_row_ + band * kBandRows + at % kBandRows;
        const int sample = SampleOf(at / kBandRows, s);
        const T value = reinterpret_cast<const T*>(spare)[at];
        if (row < sampler_.size && sample < count) values[sample * size + row] = value;
      }
      __syncwarp();
    });
  }

 private:
  // Shared memory serves a load in half the time if lanes one or two apart read the same group.
  __device__ static int RowLane() { return threadIdx.x / 2 % kRowLanes; }
  __device__ static int SampleLane() { return threadIdx.x / (2 * kRowLanes) * 2 + threadIdx.x % 2; }
  __device__ static int SampleOf(int sample_lane, int own) {
    return (own / kGroup * kSampleLanes + sample_lane) * kGroup + own % kGroup;
  }

  // Calls `use(band, own sample, its finished numbers)`.
  __device__ __forceinline__ void ForEachGroup(auto use) const {
    Group<T> means[kBands];
    VARIATE_UNROLL
    for (int band = 0; band < kBands; ++band) means[band] = means_[band * kRowLanes + RowLane()];
    VARIATE_UNROLL
    for (int s = 0; s < kOwnSamples; ++s) {
      VARIATE_UNROLL
      for (int band = 0; band < kBands; ++band) {
        Group<T> group;
        VARIATE_UNROLL
        for (int i = 0; i < kGroup; ++i) {
          group.number[i] = sums_[band][i][s] + means[band].number[i];
        }
        use(band, s, group);
      }
    }
  }

  const vectors::MultivariateNormal<T>& sampler_;
  const Column& means_;
  const int first_row_;
  T sums_[kBands][kGroup][kOwnSamples] = {};
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_
