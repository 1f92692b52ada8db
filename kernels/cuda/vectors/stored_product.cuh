// Gaussian vectors from tiles that find their draws in the workspace, as `depth` rows for each tile
// of samples.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_STORED_PRODUCT_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_STORED_PRODUCT_CUH_

#include "kernels/cuda/vectors/product_tile.cuh"

namespace variate::cuda {

// Takes kDepth columns at a time, from a pipeline. The order of its loads and products decides how
// the assembler deals out registers, which changes the speed by up to a tenth.
template <typename T>
class StoredProduct {
  static constexpr int kGroup = Group<T>::kSize;
  static constexpr int kStages = 3;

 public:
  // As many sums as the registers hold, in bands of 16 rows.
  using Tile = ProductTile<T, 16 / kGroup, sizeof(T) == 4 ? 12 : 8>;
  // Twice as many columns outgrow the cache of instructions.
  static constexpr int kDepth = 2 * kGroup;
  static_assert(vectors::MultivariateNormal<T>::kPadding % kDepth == 0);

  struct Stage {
    typename Tile::Column columns[kDepth];
    typename Tile::Draws draws[kDepth];
  };
  struct Shared {
    Stage stages[kStages];
    typename Tile::Column means;
  };

  __device__ __forceinline__ StoredProduct(const vectors::MultivariateNormal<T>& sampler,
                                           const T* draws, Shared& shared)
      : sampler_(sampler),
        shared_(shared),
        tile_(sampler, shared.means),
        needed_(tile_.Reach(Tile::kBands - 1)),
        next_column_(sampler.Column(Tile::FetchedColumn()) + max(tile_.FetchedRow(), 0)),
        next_draws_(reinterpret_cast<const Group<T>*>(draws) + threadIdx.x) {}

  __device__ __forceinline__ void Write(T* values, uint32_t count) {
#pragma unroll 1
    for (int stage = 0; stage < kStages; ++stage) Fetch(stage * kDepth, shared_.stages[stage]);
    __pipeline_wait_prior(kStages - 1);
    __syncthreads();
    Load<0>(0, operands_[0]);
    MultiplyFrom<0>();
    tile_.Write(values, count, shared_.stages[0].columns[0]);
  }

 private:
  __device__ __forceinline__ Stage& stage() const { return shared_.stages[stage_]; }

  __device__ __forceinline__ void Fetch(int depth, Stage& stage) {
    constexpr int kDraws = kDepth * Tile::kSamples / kGroup;
    if (depth < needed_) {
      VARIATE_UNROLL
      for (int k = 0; k < kDepth; k += Tile::kColumnsAtOnce) {
        __pipeline_memcpy_async(stage.columns[k] + threadIdx.x, next_column_ + k * sampler_.stride,
                                sizeof(Group<T>));
      }
      VARIATE_UNROLL
      for (int i = 0; i < kDraws; i += kBlockThreads) {
        __pipeline_memcpy_async(stage.draws[0] + threadIdx.x + i, next_draws_ + i,
                                sizeof(Group<T>));
      }
    }
    next_column_ += kDepth * sampler_.stride;
    next_draws_ += kDraws;
    __pipeline_commit();
  }

  template <int kFirstBand>
  __device__ __forceinline__ void Load(int k, typename Tile::Operands& operands) const {
    Tile::template Load<kFirstBand>(stage().columns[k], stage().draws[k], operands);
  }

  // Each column's operands load while those of the column before are multiplied.
  template <int kFirstBand>
  __device__ __forceinline__ void MultiplyFrom() {
#pragma unroll 1
    for (const int reach = tile_.Reach(kFirstBand); depth_ < reach; depth_ += kDepth) {
      VARIATE_UNROLL
      for (int k = 0; k < kDepth; ++k) {
        if (k + 1 == kDepth) {
          __pipeline_wait_prior(kStages - 2);
          __syncthreads();
          Stage& done = stage();
          stage_ = stage_ == kStages - 1 ? 0 : stage_ + 1;
          Load<kFirstBand>(0, operands_[0]);
          Fetch(depth_ + kStages * kDepth, done);
        } else {
          Load<kFirstBand>(k + 1, operands_[(k + 1) % 2]);
        }
        tile_.template Add<kFirstBand>(operands_[k % 2]);
      }
    }
    if constexpr (kFirstBand + 1 < Tile::kBands) MultiplyFrom<kFirstBand + 1>();
  }

  const vectors::MultivariateNormal<T>& sampler_;
  Shared& shared_;
  Tile tile_;
  const int needed_;
  const T* next_column_;
  const Group<T>* next_draws_;
  int depth_ = 0;
  uint32_t stage_ = 0;
  typename Tile::Operands operands_[2];
};

// So many blocks of the next kernel fit a multiprocessor.
inline constexpr uint32_t kStoringBlocks = 8;

// A thread makes squares: a group of draws for each sample of a group.
template <typename T>
__global__ __launch_bounds__(kBlockThreads, kStoringBlocks) void StoreDraws(
    const __grid_constant__ VectorPass pass, uint32_t depth) {
  constexpr uint32_t kGroup = Group<T>::kSize;
  constexpr uint32_t kSamples = StoredProduct<T>::Tile::kSamples;
  constexpr uint32_t kRow = kSamples / kGroup;
  __shared__ NormalTables<T> shared_tables;
  const auto tables = shared_tables.Load(0);
  __syncthreads();
  auto* const tile = static_cast<Group<T>*>(pass.workspace) + blockIdx.x * depth * kRow;
#pragma unroll 1
  for (uint32_t square = blockIdx.y * kBlockThreads + threadIdx.x; square < depth / kGroup * kRow;
       square += gridDim.y * kBlockThreads) {
    const uint32_t group = square / kRow;
    const uint32_t first = blockIdx.x * kSamples + square % kRow * kGroup;
    Group<T> rows[kGroup];
    VARIATE_UNROLL
    for (uint32_t s = 0; s < kGroup; ++s) {
      const Group<T> draws =
          NormalGroup<T, 0>(Advance(pass.address, first + s), pass.keys, group).Draw(tables);
      VARIATE_UNROLL
      for (uint32_t i = 0; i < kGroup; ++i) rows[i].number[s] = draws.number[i];
    }
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kGroup; ++i)
      tile[(group * kGroup + i) * kRow + square % kRow] = rows[i];
  }
}

template <typename T>
__global__ __launch_bounds__(kBlockThreads, 2) void WriteFromStoredDraws(
    const vectors::MultivariateNormal<T> sampler, const VectorPass pass, uint32_t depth) {
  using Product = StoredProduct<T>;
  __shared__ typename Product::Shared shared;
  const uint32_t first = blockIdx.x * Product::Tile::kSamples;
  Product(sampler, static_cast<const T*>(pass.workspace) + first * depth, shared)
      .Write(static_cast<T*>(pass.output.values) + first * sampler.size, pass.count - first);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_STORED_PRODUCT_CUH_
