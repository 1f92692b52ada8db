// The kernels of Gaussian vectors.
#include <algorithm>

#include "kernels/cuda/vectors/product_tile.cuh"
#include "kernels/cuda/vectors/strips.cuh"

namespace variate::cuda {
namespace {

using vectors::MultivariateNormal;

// Each kVariant has its own copy of the outlined code: where two kernels share it, the assembler
// of CUDA 13.0 crashes for compute capabilities 10 and 12.
template <typename T, int kVariant>
struct Standard : samplers::Normal<T> {
  __device__ __forceinline__ static Group<T> DrawGroup(const Address& address, uint32_t group,
                                                       const auto& tables) {
    Group<T> draws;
    vectors::DrawGroup<Standard, Group<T>::kSize>(address, PhiloxKeys(address.seed), group)
        .DrawAll({{0, 1}}, tables, draws.number);
    return draws;
  }
};

// For at most kSize numbers, whose sums stay in registers.
template <typename T, int kSize>
struct ShortNormalMaker {
  static_assert(kSize <= kPiece);
  static constexpr int kResidentBlocks = sizeof(T) == 8 ? 4 : kSize <= 16 ? 6 : 5;
  using Value = T;
  static constexpr Table kTable = samplers::Normal<T>::kTable;

  __device__ ShortNormalMaker(const MultivariateNormal<T>& sampler, const Strip& strip)
      : sampler(sampler), strip(strip) {}

  __device__ __forceinline__ void Fill(const auto& tables, uint32_t, uint32_t count, T* piece) {
    constexpr int kGroup = Group<T>::kSize;
    constexpr int kPadding = MultivariateNormal<T>::kPadding;
    // In groups. Known here, it costs the loads nothing.
    constexpr int kStride = DivideUp(kSize, kPadding) * kPadding / kGroup;
    const auto* mean = reinterpret_cast<const Group<T>*>(sampler.Mean());
    for (uint32_t s = 0; s < strip.samples; ++s, piece += count) {
      T sums[kSize] = {};
      for (uint32_t group = 0; group * kGroup < sampler.rank; ++group) {
        const Group<T> z = Standard<T, kSize>::DrawGroup(Advance(strip.address, s), group, tables);
        VARIATE_UNROLL
        for (int row = 0; row < kSize; row += kGroup) {
          if (row >= count || (sampler.triangular && row < group * kGroup)) continue;
          VARIATE_UNROLL
          for (int k = 0; k < kGroup; ++k) {
            const Group<T> column = mean[(1 + group * kGroup + k) * kStride + row / kGroup];
            VARIATE_UNROLL
            for (int i = 0; i < kGroup; ++i) {
              sums[row + i] = Fma(column.number[i], z.number[k], sums[row + i]);
            }
          }
        }
      }
      VARIATE_UNROLL
      for (int row = 0; row < kSize && row < count; row += kGroup) {
        const Group<T> means = mean[row / kGroup];
        VARIATE_UNROLL
        for (int i = 0; i < kGroup; ++i) {
          if (row + i < count) piece[row + i] = sums[row + i] + means.number[i];
        }
      }
    }
  }

  const MultivariateNormal<T>& sampler;
  const Strip strip;
};

// Longer vectors are a matrix product, whose tiles have one of two sources of draws.
//
// These tiles make their own draws. Being small, they hide that work's latency from each other.
template <typename T>
class FreshDraws {
 public:
  using Tile = ProductTile<T, 4>;
  using Tables = SharedTables<samplers::Normal<T>::kTable>;
  // More would make the same draws too often.
  static constexpr uint32_t kMostTiles = 2;

  __device__ __forceinline__ FreshDraws(const Address& first, typename Tables::View tables)
      : address_(Advance(first, threadIdx.x % Tile::kSamples)), tables_(tables) {}

  __device__ __forceinline__ void Fetch(uint32_t depth, typename Tile::Draws& draws) const {
    constexpr int kGroup = Group<T>::kSize;
    static_assert(Tile::kDepth * Tile::kSamples == kBlockThreads * kGroup);
    const uint32_t own = threadIdx.x / Tile::kSamples;
    const Group<T> z = Standard<T, 1>::DrawGroup(address_, depth / kGroup + own, tables_);
    VARIATE_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      reinterpret_cast<T*>(draws[own * kGroup + i])[threadIdx.x % Tile::kSamples] = z.number[i];
    }
  }

 private:
  const Address address_;
  const typename Tables::View tables_;
};

// These find them in the workspace, as `depth` rows for each tile of samples.
template <typename T>
class StoredDraws {
 public:
  using Tile = ProductTile<T, 8>;

  __device__ __forceinline__ StoredDraws(const VectorPass& pass, uint32_t first_sample,
                                         uint32_t depth)
      : own_(static_cast<const Group<T>*>(pass.workspace) +
             (first_sample / Group<T>::kSize * depth + threadIdx.x)) {}

  __device__ __forceinline__ void Fetch(uint32_t depth, typename Tile::Draws& draws) const {
    constexpr int kRow = Tile::kSamples / Group<T>::kSize;
    const Group<T>* from = own_ + depth * kRow;
    VARIATE_UNROLL
    for (int i = 0; i < Tile::kDepth * kRow; i += kBlockThreads) {
      __pipeline_memcpy_async(draws[0] + i + threadIdx.x, from + i, sizeof(Group<T>));
    }
  }

 private:
  const Group<T>* own_;
};

// The draws that a thread stores for its sample.
constexpr uint32_t kOwnDraws = 128;

template <typename T>
__global__ __launch_bounds__(kBlockThreads) void StoreDraws(const VectorPass pass, uint32_t depth) {
  static_assert(StoredDraws<T>::Tile::kSamples == kBlockThreads);
  constexpr uint32_t kGroup = Group<T>::kSize;
  __shared__ SharedTables<samplers::Normal<T>::kTable> shared_tables;
  const auto tables = shared_tables.Load(0);
  __syncthreads();
  const Address address = Advance(pass.address, blockIdx.x * kBlockThreads + threadIdx.x);
  const uint32_t first = blockIdx.y * kOwnDraws;
  T* to = static_cast<T*>(pass.workspace) + ((blockIdx.x * depth + first) * kBlockThreads);
#pragma unroll 2
  for (uint32_t group = first / kGroup; group < min(first + kOwnDraws, depth) / kGroup; ++group) {
    const Group<T> z = Standard<T, 0>::DrawGroup(address, group, tables);
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kGroup; ++i, to += kBlockThreads) to[threadIdx.x] = z.number[i];
  }
}

// A block takes several tiles of samples, for one load of its tables.
template <typename T>
__global__ __launch_bounds__(kBlockThreads,
                             3) void WriteFromFreshDraws(const MultivariateNormal<T> sampler,
                                                         const VectorPass pass) {
  using Tile = typename FreshDraws<T>::Tile;
  __shared__ typename FreshDraws<T>::Tables shared_tables;
  __shared__ typename Tile::Shared shared;
  const auto tables = shared_tables.Load(0);
  for (uint32_t first = blockIdx.x * Tile::kSamples; first < pass.count;
       first += gridDim.x * Tile::kSamples) {
    __syncthreads();
    Tile tile(sampler, blockIdx.y, shared);
    tile.Multiply(FreshDraws<T>(Advance(pass.address, first), tables));
    tile.Write(static_cast<T*>(pass.output.values) + first * sampler.size, pass.count - first);
  }
}

template <typename T>
__global__ __launch_bounds__(kBlockThreads,
                             2) void WriteFromStoredDraws(const MultivariateNormal<T> sampler,
                                                          const VectorPass pass, uint32_t depth) {
  using Tile = typename StoredDraws<T>::Tile;
  __shared__ typename Tile::Shared shared;
  const uint32_t first = blockIdx.x * Tile::kSamples;
  Tile tile(sampler, blockIdx.y, shared);
  tile.Multiply(StoredDraws<T>(pass, first, depth));
  tile.Write(static_cast<T*>(pass.output.values) + first * sampler.size, pass.count - first);
}

// The tiles that take the longest go first.
template <typename Tile>
dim3 TilesFor(uint32_t count, uint32_t size) {
  return {DivideUp(count, Tile::kSamples), DivideUp(size, Tile::kRows)};
}

// In even parts whose draws fit the workspace.
template <typename T>
void EnqueueWithStoredDraws(const MultivariateNormal<T>& sampler, VectorPass pass) {
  using Tile = typename StoredDraws<T>::Tile;
  const uint32_t depth = DivideUp(std::max(sampler.rank, 1u), Tile::kDepth) * Tile::kDepth;
  const uint32_t most = kWorkspaceBytes / sizeof(T) / depth / Tile::kSamples * Tile::kSamples;
  for (uint32_t left = pass.count; left > 0; left -= pass.count) {
    pass.count = DivideUp(left, DivideUp(left, most));
    const dim3 blocks(DivideUp(pass.count, Tile::kSamples), DivideUp(depth, kOwnDraws));
    StoreDraws<T><<<blocks, kBlockThreads, 0, pass.stream>>>(pass, depth);
    WriteFromStoredDraws<<<TilesFor<Tile>(pass.count, sampler.size), kBlockThreads, 0,
                           pass.stream>>>(sampler, pass, depth);
    pass.address.offset += pass.count;
    pass.output = pass.output.From(uint64_t{pass.count} * sampler.size);
  }
}

}  // namespace

template <typename T>
void Enqueue(const MultivariateNormal<T>& sampler, const VectorPass& pass) {
  if (sampler.size <= 4) return EnqueueStrips<ShortNormalMaker<T, 4>>(sampler, pass);
  if (sampler.size <= 16) return EnqueueStrips<ShortNormalMaker<T, 16>>(sampler, pass);
  if (sampler.size <= 32) return EnqueueStrips<ShortNormalMaker<T, 32>>(sampler, pass);
  dim3 tiles = TilesFor<typename FreshDraws<T>::Tile>(pass.count, sampler.size);
  if (tiles.y > FreshDraws<T>::kMostTiles) return EnqueueWithStoredDraws(sampler, pass);
  tiles.x = EvenBlocks(tiles.x);
  WriteFromFreshDraws<<<tiles, kBlockThreads, 0, pass.stream>>>(sampler, pass);
}
template void Enqueue(const MultivariateNormal<float>&, const VectorPass&);
template void Enqueue(const MultivariateNormal<double>&, const VectorPass&);

}  // namespace variate::cuda
