// One block's part of the product of a Gaussian vector's factor and its draws.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "kernels/cuda/warp.cuh"
#include "kernels/vectors/row_samplers.h"

namespace variate::cuda {

// What one load or store moves.
template <typename T>
struct alignas(16) Group {
  static constexpr int kSize = 16 / sizeof(T);

  T number[kSize];
};

// kRows numbers of kSamples samples, from kDepth columns of the factor at a time. A thread has
// kOwnSamples samples and a group of rows in each of the tile's bands, so all threads leave out the
// same zeros of a triangular factor. All threads call each method.
template <typename T, int kOwnSamples>
class ProductTile {
  static constexpr int kGroup = Group<T>::kSize;
  static constexpr int kRowLanes = 8;
  static constexpr int kSampleLanes = kBlockThreads / kRowLanes;
  static constexpr int kBands = 4;
  static constexpr int kBandRows = kRowLanes * kGroup;
  static constexpr int kStages = 4;

 public:
  static constexpr int kRows = kBands * kBandRows;
  static constexpr int kSamples = kSampleLanes * kOwnSamples;
  // Twice as many columns outgrow the cache of instructions.
  static constexpr int kDepth = 2 * kGroup;
  static_assert(vectors::MultivariateNormal<T>::kPadding % kDepth == 0);

  using Draws = Group<T>[kDepth][kSamples / kGroup];

  struct Shared {
    struct {
      Group<T> columns[kDepth][kRows / kGroup];
      Draws draws;
    } stages[kStages];
    Group<T> means[kRows / kGroup];
  };

  // Tiles count from the last rows, so that the rows to spare lie where they cost least.
  __device__ __forceinline__ ProductTile(const vectors::MultivariateNormal<T>& sampler, int number,
                                         Shared& shared)
      : sampler_(sampler),
        shared_(shared),
        first_row_((sampler.size + kGroup - 1) / kGroup * kGroup - (number + 1) * kRows),
        depth_needed_(Reach(kBands - 1)) {
    const int row = max(first_row_ + static_cast<int>(threadIdx.x % (kRows / kGroup)) * kGroup, 0);
    next_columns_ = sampler.Column(threadIdx.x / (kRows / kGroup)) + row;
    if (threadIdx.x < kRows / kGroup) {
      __pipeline_memcpy_async(&shared.means[threadIdx.x], sampler.Mean() + row, sizeof(Group<T>));
    }
  }

  // `source.Fetch(depth, draws)` brings the draws from `depth` on, at once or in the pipeline.
  __device__ __forceinline__ void Multiply(const auto& source) {
#pragma unroll 1
    for (int stage = 0; stage < kStages; ++stage) Fetch(source, stage * kDepth, stage);
    __pipeline_wait_prior(kStages - 1);
    __syncthreads();
    Load<0>(0, operands_[0]);
    AddFrom<0>(source);
  }

  // `values` has `count` samples, from the tile's first.
  __device__ __forceinline__ void Write(T* values, uint32_t count) const {
    const int size = sampler_.size;
    if (size % kGroup == 0 && reinterpret_cast<uintptr_t>(values) % sizeof(Group<T>) == 0) {
      return ForEachGroup([&](int first_row, int s, const Group<T>& group) {
        const int row = first_row + RowLane() * kGroup;
        const uint32_t sample = SampleOf(SampleLane(), s);
        if (row >= 0 && sample < count) {
          *reinterpret_cast<Group<T>*>(values + (sample * size + row)) = group;
        }
      });
    }
    // The warp's lanes trade their numbers, so that each store covers consecutive ones.
    __syncthreads();
    Group<T>* const traded = shared_.stages[0].columns[0];
    ForEachGroup([&](int first_row, int s, const Group<T>& group) {
      traded[threadIdx.x] = group;
      __syncwarp();
      VARIATE_UNROLL
      for (int i = 0; i < kGroup; ++i) {
        const uint32_t at = (threadIdx.x - Lane()) * kGroup + i * kWarpThreads + Lane();
        const uint32_t row = first_row + at % kBandRows;
        const uint32_t sample = SampleOf(at / kBandRows, s);
        const T value = reinterpret_cast<const T*>(traded)[at];
        if (row < sampler_.size && sample < count) values[sample * size + row] = value;
      }
      __syncwarp();
    });
  }

 private:
  struct Operands {
    Group<T> column[kBands];
    Group<T> draws[kOwnSamples / kGroup];
  };

  __device__ static int RowLane() { return threadIdx.x % kRowLanes; }
  __device__ static int SampleLane() { return threadIdx.x / kRowLanes; }
  __device__ static uint32_t SampleOf(int sample_lane, int own) {
    return (own / kGroup * kSampleLanes + sample_lane) * kGroup + own % kGroup;
  }

  // Calls `use(the band's first row, own sample, its finished numbers)`.
  __device__ __forceinline__ void ForEachGroup(auto use) const {
    VARIATE_UNROLL
    for (int band = 0; band < kBands; ++band) {
      if (first_row_ + (band + 1) * kBandRows <= 0) continue;
      const Group<T> means = shared_.means[band * kRowLanes + RowLane()];
      VARIATE_UNROLL
      for (int s = 0; s < kOwnSamples; ++s) {
        Group<T> group;
        VARIATE_UNROLL
        for (int i = 0; i < kGroup; ++i) group.number[i] = sums_[band][i][s] + means.number[i];
        use(first_row_ + band * kBandRows, s, group);
      }
    }
  }

  // The columns that a band needs.
  __device__ __forceinline__ int Reach(int band) const {
    const int end_row = first_row_ + (band + 1) * kBandRows;
    const int rank = sampler_.rank;
    return sampler_.triangular || end_row <= 0 ? min(end_row, rank) : rank;
  }

  __device__ __forceinline__ void Fetch(const auto& source, int depth, int stage) {
    if (depth < depth_needed_) {
      constexpr int kColumnsAtOnce = kBlockThreads * kGroup / kRows;
      VARIATE_UNROLL
      for (int k = 0; k < kDepth; k += kColumnsAtOnce) {
        __pipeline_memcpy_async(shared_.stages[stage].columns[k] + threadIdx.x, next_columns_,
                                sizeof(Group<T>));
        next_columns_ += kColumnsAtOnce * sampler_.stride;
      }
      source.Fetch(depth, shared_.stages[stage].draws);
    }
    __pipeline_commit();
  }

  template <int kFirstBand>
  __device__ __forceinline__ void Load(int k, Operands& operands) const {
    const auto& stage = shared_.stages[stage_];
    VARIATE_UNROLL
    for (int band = kFirstBand; band < kBands; ++band) {
      operands.column[band] = stage.columns[k][band * kRowLanes + RowLane()];
    }
    VARIATE_UNROLL
    for (int i = 0; i < kOwnSamples / kGroup; ++i) {
      operands.draws[i] = stage.draws[k][i * kSampleLanes + SampleLane()];
    }
  }

  // Each column's operands load while those of the column before are multiplied.
  template <int kFirstBand>
  __device__ __forceinline__ void AddFrom(const auto& source) {
#pragma unroll 1
    for (const int reach = Reach(kFirstBand); depth_ < reach; depth_ += kDepth) {
      VARIATE_UNROLL
      for (int k = 0; k < kDepth; ++k) {
        if (k + 1 == kDepth) {
          __pipeline_wait_prior(kStages - 2);
          __syncthreads();
          Fetch(source, depth_ + kStages * kDepth, stage_);
          stage_ = (stage_ + 1) % kStages;
        }
        Load<kFirstBand>((k + 1) % kDepth, operands_[(k + 1) % 2]);
        const Operands& operands = operands_[k % 2];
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
    }
    if constexpr (kFirstBand + 1 < kBands) AddFrom<kFirstBand + 1>(source);
  }

  const vectors::MultivariateNormal<T>& sampler_;
  Shared& shared_;
  // Below 0 in the last tile, unless the rows fill it.
  const int first_row_;
  const int depth_needed_;
  const T* next_columns_;
  int depth_ = 0;
  uint32_t stage_ = 0;
  Operands operands_[2];
  T sums_[kBands][kGroup][kOwnSamples] = {};
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_PRODUCT_TILE_CUH_
