// Gaussian vectors from tiles that make their own draws. Being small, they hide that work's latency
// from each other.
#ifndef VARIATE_KERNELS_CUDA_VECTORS_FRESH_PRODUCT_CUH_
#define VARIATE_KERNELS_CUDA_VECTORS_FRESH_PRODUCT_CUH_

#include "kernels/cuda/vectors/product_tile.cuh"

namespace variate::cuda {

// Goes in rounds, each of which makes and multiplies the draws up to the end of a band.
template <typename T>
class FreshProduct {
 public:
  using Tile = ProductTile<T, 8, 4>;
  // More would make the same draws too often.
  static constexpr uint32_t kMostTiles = 2;

  struct Shared {
    NormalTables<T> tables;
    typename Tile::Column means;
    // The last of each is loaded ahead, and never used.
    typename Tile::Column columns[Tile::kBandRows + 1];
    typename Tile::Draws draws[Tile::kBandRows + 1];
  };

  __device__ __forceinline__ FreshProduct(const vectors::MultivariateNormal<T>& sampler,
                                          Shared& shared)
      : sampler_(sampler), shared_(shared), tile_(sampler, shared.means) {}

  __device__ __forceinline__ void Write(const VectorPass& pass, uint32_t first_sample,
                                        const auto& tables) {
    const Address address = Advance(pass.address, first_sample + threadIdx.x % Tile::kSamples);
    const int needed = tile_.Reach(Tile::kBands - 1);
    int depth = 0;
    do {
      const int passed = static_cast<uint32_t>(depth - tile_.first_row()) % Tile::kBandRows;
      const int count = min(Tile::kBandRows - passed, needed - depth);
      __syncthreads();
      FetchColumns(depth, count);
      MakeDraws(address, pass.keys, tables, depth, count);
      __pipeline_wait_prior(0);
      __syncthreads();
      Multiply<0>(depth, count);
      depth += count;
    } while (depth < needed);
    tile_.Write(static_cast<T*>(pass.output.values) + first_sample * sampler_.size,
                pass.count - first_sample, shared_.columns[0]);
  }

 private:
  static constexpr int kGroup = Group<T>::kSize;

  __device__ __forceinline__ void FetchColumns(int depth, int count) {
    const int row = tile_.FetchedRow();
    if (row >= 0 && depth < tile_.Reach((row - tile_.first_row()) / Tile::kBandRows)) {
      const T* from = sampler_.Column(depth + Tile::FetchedColumn()) + row;
      Group<T>* to = shared_.columns[0] + threadIdx.x;
      const int whole = (count + kGroup - 1) / kGroup * kGroup;
#pragma unroll 1
      for (int k = Tile::FetchedColumn(); k < whole; k += Tile::kColumnsAtOnce) {
        __pipeline_memcpy_async(to, from, sizeof(Group<T>));
        from += Tile::kColumnsAtOnce * sampler_.stride;
        to += kBlockThreads;
      }
    }
    __pipeline_commit();
  }

  // Two groups at a time, whose words do not wait for each other.
  __device__ __forceinline__ void MakeDraws(const Address& address, const PhiloxKeys& keys,
                                            const auto& tables, uint32_t depth, int count) {
    constexpr int kAtOnce = 2 * kGroup;
#pragma unroll 1
    for (int k = threadIdx.x / Tile::kSamples * kAtOnce; k < count;
         k += kBlockThreads / Tile::kSamples * kAtOnce) {
      const uint32_t group = (depth + k) / kGroup;
      const NormalGroup<T, 1> words[] = {{address, keys, group}, {address, keys, group + 1}};
      const Group<T> draws[] = {words[0].Draw(tables), words[1].Draw(tables)};
      VARIATE_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        reinterpret_cast<T*>(shared_.draws[k + i])[threadIdx.x % Tile::kSamples] =
            draws[i / kGroup].number[i % kGroup];
      }
    }
  }

  // Each column's operands load while those of the column before are multiplied.
  template <int kFirstBand>
  __device__ __forceinline__ void Multiply(int depth, int count) {
    if constexpr (kFirstBand + 1 < Tile::kBands) {
      if (depth >= tile_.Reach(kFirstBand)) return Multiply<kFirstBand + 1>(depth, count);
    }
    typename Tile::Operands operands[2];
    const auto load = [&](int k, typename Tile::Operands& into) {
      Tile::template Load<kFirstBand>(shared_.columns[k], shared_.draws[k], into);
    };
    load(0, operands[0]);
#pragma unroll 1
    for (int first = 0; first < count; first += kGroup) {
      VARIATE_UNROLL
      for (int k = 0; k < kGroup; ++k) {
        load(first + k + 1, operands[(k + 1) % 2]);
        tile_.template Add<kFirstBand>(operands[k % 2]);
      }
    }
  }

  const vectors::MultivariateNormal<T>& sampler_;
  Shared& shared_;
  Tile tile_;
};

template <typename T>
__global__ __launch_bounds__(kBlockThreads, sizeof(T) == 4 ? 4 : 3) void WriteFromFreshDraws(
    const vectors::MultivariateNormal<T> sampler, const __grid_constant__ VectorPass pass) {
  using Product = FreshProduct<T>;
  __shared__ typename Product::Shared shared;
  const auto tables = shared.tables.Load(0);
  Product(sampler, shared).Write(pass, blockIdx.x * Product::Tile::kSamples, tables);
}

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_VECTORS_FRESH_PRODUCT_CUH_
