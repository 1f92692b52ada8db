// The kernels of Gaussian vectors.
#include <algorithm>

#include "kernels/cuda/vectors/fresh_product.cuh"
#include "kernels/cuda/vectors/stored_product.cuh"
#include "kernels/cuda/vectors/strips.cuh"

namespace variate::cuda {
namespace {

using vectors::MultivariateNormal;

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
        const Address address = Advance(strip.address, s);
        const Group<T> z =
            NormalGroup<T, kSize>(address, PhiloxKeys(address.seed), group).Draw(tables);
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

// In even parts whose draws fit the workspace.
template <typename T>
void EnqueueWithStoredDraws(const MultivariateNormal<T>& sampler, VectorPass pass) {
  using Tile = typename StoredProduct<T>::Tile;
  constexpr uint32_t kDepth = StoredProduct<T>::kDepth;
  const uint32_t depth = DivideUp(std::max(sampler.rank, 1u), kDepth) * kDepth;
  const uint32_t most = kWorkspaceBytes / sizeof(T) / depth / Tile::kSamples * Tile::kSamples;
  for (uint32_t left = pass.count; left > 0; left -= pass.count) {
    pass.count = EvenPart(left, most);
    const dim3 tiles = Tile::Grid(pass.count, sampler.size);
    // Blocks that all start at once load their tables once, and finish together.
    const dim3 blocks(
        tiles.x, std::clamp(kStoringBlocks * pass.multiprocessors / tiles.x, 1u, depth / kDepth));
    StoreDraws<T><<<blocks, kBlockThreads, 0, pass.stream>>>(pass, depth);
    WriteFromStoredDraws<<<tiles, kBlockThreads, 0, pass.stream>>>(sampler, pass, depth);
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
  // Longer vectors are a matrix product.
  const dim3 tiles = FreshProduct<T>::Tile::Grid(pass.count, sampler.size);
  if (tiles.y > FreshProduct<T>::kMostTiles) return EnqueueWithStoredDraws(sampler, pass);
  WriteFromFreshDraws<<<tiles, kBlockThreads, 0, pass.stream>>>(sampler, pass);
}
template void Enqueue(const MultivariateNormal<float>&, const VectorPass&);
template void Enqueue(const MultivariateNormal<double>&, const VectorPass&);

}  // namespace variate::cuda
