// The kernels of Gaussian vectors.
#include "kernels/cuda/vectors/strips.cuh"

namespace variate::cuda {
namespace {

using vectors::MultivariateNormal;
using vectors::RunBlocks;

// As `MultivariateNormal::Standard`. Each kVariant has its own copy of the outlined code: where two
// kernels share it, the assembler of CUDA 13.0 crashes for compute capabilities 10 and 12.
template <typename T, int kVariant>
struct Standard : samplers::Normal<T> {
  __device__ __forceinline__ static T Draw(RunBlocks& blocks, uint32_t k, const auto& tables) {
    return blocks.Draw(Standard{{0, 1}}, k, tables);
  }
};

// For at most kSize numbers, whose sums stay in registers.
template <typename T, int kSize>
struct ShortNormalMaker {
  static_assert(kSize <= MultivariateNormal<T>::kPadding);
  using Value = T;
  static constexpr Table kTable = samplers::Normal<T>::kTable;

  struct alignas(16) Column {
    T number[kSize];
  };

  __device__ ShortNormalMaker(const MultivariateNormal<T>& sampler, const Strip& strip)
      : sampler(sampler), strip(strip) {}

  __device__ __forceinline__ void Fill(const auto& tables, uint32_t, uint32_t count, T* piece) {
    for (uint32_t s = 0; s < strip.samples; ++s, piece += count) {
      RunBlocks blocks(Advance(strip.address, s));
      T sums[kSize] = {};
#pragma unroll 4
      for (uint32_t k = 0; k < sampler.rank; ++k) {
        const T z = Standard<T, kSize>::Draw(blocks, k, tables);
        const Column column = *reinterpret_cast<const Column*>(sampler.Column(k));
        VARIATE_UNROLL
        for (int i = 0; i < kSize; ++i) sums[i] = Fma(column.number[i], z, sums[i]);
      }
      const Column mean = *reinterpret_cast<const Column*>(sampler.Mean());
      VARIATE_UNROLL
      for (int i = 0; i < kSize; ++i) {
        if (i < count) piece[i] = sums[i] + mean.number[i];
      }
    }
  }

  const MultivariateNormal<T>& sampler;
  const Strip strip;
};

// A matrix product whose second factor is drawn as it is needed. A block makes kRows numbers of
// kSamples samples, kDepth columns at a time, and a thread 8 numbers of 2 groups of samples.
template <typename T>
struct NormalTile {
  static constexpr uint32_t kThreads = 256;
  static constexpr uint32_t kRows = 128;
  static constexpr uint32_t kDepth = 16;
  static constexpr uint32_t kGroup = 16 / sizeof(T);
  static constexpr uint32_t kSamples = 32 * kGroup;

  struct alignas(16) Group {
    T number[kGroup];
  };
};

template <typename T, typename Tile = NormalTile<T>>
__global__ __launch_bounds__(Tile::kThreads,
                             2) void WriteNormalTiles(const MultivariateNormal<T> sampler,
                                                      const VectorPass pass) {
  using Group = typename Tile::Group;
  constexpr uint32_t kGroup = Tile::kGroup;
  constexpr uint32_t kOwnRows = 8;
  constexpr uint32_t kOwnDraws = Tile::kDepth * Tile::kSamples / Tile::kThreads;
  constexpr uint32_t kRowGroups = Tile::kRows / kGroup;
  __shared__ SharedTables<samplers::Normal<T>::kTable> shared_tables;
  __shared__ Group columns[Tile::kDepth][kRowGroups];
  __shared__ Group draws[Tile::kDepth][2][16];
  const auto tables = shared_tables.Load(0);

  // The last rows take the longest, so they go first.
  const uint32_t first_row = (gridDim.y - 1 - blockIdx.y) * Tile::kRows;
  const uint32_t first_sample = blockIdx.x * Tile::kSamples;
  const uint32_t own_row = first_row + threadIdx.x / 16 * kOwnRows;
  const auto reach = [&](uint32_t end_row) {
    return sampler.triangular ? min(end_row, sampler.rank) : sampler.rank;
  };
  const uint32_t own_reach = own_row < sampler.size ? reach(own_row + kOwnRows) : 0;
  T sums[2 * kGroup][kOwnRows] = {};
  for (uint32_t depth = 0; depth < reach(first_row + Tile::kRows); depth += Tile::kDepth) {
    __syncthreads();
    VARIATE_UNROLL
    for (uint32_t at = 0; at < Tile::kDepth * kRowGroups; at += Tile::kThreads) {
      const uint32_t k = (at + threadIdx.x) / kRowGroups;
      const uint32_t row = first_row + threadIdx.x % kRowGroups * kGroup;
      columns[k][threadIdx.x % kRowGroups] =
          depth + k < sampler.rank && row < sampler.stride
              ? *reinterpret_cast<const Group*>(sampler.Column(depth + k) + row)
              : Group{};
    }
    const uint32_t sample = threadIdx.x % Tile::kSamples;
    RunBlocks blocks(Advance(pass.address, first_sample + sample));
    VARIATE_UNROLL
    for (uint32_t i = 0; i < kOwnDraws; ++i) {
      const uint32_t k = threadIdx.x / Tile::kSamples * kOwnDraws + i;
      reinterpret_cast<T*>(draws[k])[sample] = Standard<T, 0>::Draw(blocks, depth | k, tables);
    }
    __syncthreads();
    if (depth >= own_reach) continue;
    VARIATE_UNROLL
    for (uint32_t k = 0; k < Tile::kDepth; ++k) {
      const Group z[2] = {draws[k][0][threadIdx.x % 16], draws[k][1][threadIdx.x % 16]};
      VARIATE_UNROLL
      for (uint32_t part = 0; part < kOwnRows / kGroup; ++part) {
        const Group factors = columns[k][threadIdx.x / 16 * (kOwnRows / kGroup) + part];
        VARIATE_UNROLL
        for (uint32_t n = 0; n < 2 * kGroup * kGroup; ++n) {
          const uint32_t s = n / kGroup;
          T& sum = sums[s][part * kGroup + n % kGroup];
          sum = Fma(factors.number[n % kGroup], z[s / kGroup].number[s % kGroup], sum);
        }
      }
    }
  }

  T* const values = static_cast<T*>(pass.output.values);
  const bool aligned = sampler.size % kGroup == 0 && reinterpret_cast<uintptr_t>(values) % 16 == 0;
  VARIATE_UNROLL
  for (uint32_t part = 0; part < kOwnRows; part += kGroup) {
    const uint32_t row = own_row + part;
    if (row >= sampler.size) return;
    const Group mean = *reinterpret_cast<const Group*>(sampler.Mean() + row);
    VARIATE_UNROLL
    for (uint32_t s = 0; s < 2 * kGroup; ++s) {
      const uint32_t sample =
          first_sample + (s / kGroup * 16 + threadIdx.x % 16) * kGroup + s % kGroup;
      if (sample >= pass.count) continue;
      T* to = values + (sample * sampler.size + row);
      Group group;
      VARIATE_UNROLL
      for (uint32_t i = 0; i < kGroup; ++i) {
        group.number[i] = sums[s][part + i] + mean.number[i];
        if (!aligned && row + i < sampler.size) to[i] = group.number[i];
      }
      if (aligned) *reinterpret_cast<Group*>(to) = group;
    }
  }
}

}  // namespace

template <typename T>
void Enqueue(const MultivariateNormal<T>& sampler, const VectorPass& pass) {
  if (sampler.size <= 4) return EnqueueStrips<ShortNormalMaker<T, 4>>(sampler, pass);
  if (sampler.size <= 16) return EnqueueStrips<ShortNormalMaker<T, 16>>(sampler, pass);
  using Tile = NormalTile<T>;
  const dim3 blocks(DivideUp(pass.count, Tile::kSamples), DivideUp(sampler.size, Tile::kRows));
  WriteNormalTiles<<<blocks, Tile::kThreads, 0, pass.stream>>>(sampler, pass);
}
template void Enqueue(const MultivariateNormal<float>&, const VectorPass&);
template void Enqueue(const MultivariateNormal<double>&, const VectorPass&);

}  // namespace variate::cuda
