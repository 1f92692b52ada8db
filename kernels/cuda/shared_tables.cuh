// The samplers' tables in shared memory.
#ifndef VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
#define VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_

#include "kernels/cuda/work.h"
#include "variate/distributions/sampler.h"

namespace variate::cuda {

// All threads of the block call `Load`, and meet at a barrier before they use the view it returns.
template <Table kTable>
struct SharedTables {
  struct View {};
  __device__ View Load(const auto&) { return {}; }
};

// The 16 lanes that load together read copies in different banks, so no lookup has a conflict.
template <>
struct SharedTables<Table::kNormalRows> {
  static constexpr int kCopies = 16;
  static constexpr int kPairs = kNormalTerms / 2;
  using Pairs = float2[kNormalRows][kCopies];

  struct View {
    __device__ __forceinline__ NormalRow<float> Row(uint32_t index) const {
      uint32_t place = index * sizeof(float2[kCopies]) | copy_start;
      asm("" : "+r"(place));  // Keeps the compiler from spending instructions to regroup this.
      NormalRow<float> row;
      VARIATE_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        const float2 pair =
            *reinterpret_cast<const float2*>(reinterpret_cast<const char*>(pairs + i) + place);
        row.term[2 * i] = pair.x;
        row.term[2 * i + 1] = pair.y;
      }
      return row;
    }

    const Pairs* pairs;
    uint32_t copy_start;
  };

  __device__ View Load(const auto&) {
    const uint32_t copy = threadIdx.x % kCopies;
    for (uint32_t row = threadIdx.x / kCopies; row < kNormalRows; row += kBlockThreads / kCopies) {
      const auto* terms = reinterpret_cast<const float2*>(NormalRows() + row * kNormalRowStride);
      for (int i = 0; i < kPairs; ++i) pairs[i][row][copy] = terms[i];
    }
    return {pairs, copy * uint32_t{sizeof(float2)}};
  }

  Pairs pairs[kPairs];
};

template <>
struct SharedTables<Table::kZigguratEdges> {
  struct View {
    __device__ __forceinline__ double Edge(uint32_t index) const { return edges[index]; }

    const double* edges;
  };

  __device__ View Load(const auto&) {
    for (int i = threadIdx.x; i <= kZigguratLayers; i += kBlockThreads) {
      edges[i] = ZigguratEdges()[i];
    }
    return {edges};
  }

  double edges[kZigguratLayers + 1];
};

template <>
struct SharedTables<Table::kAliasCells> {
  struct View {
    __device__ __forceinline__ uint32_t Cell(const uint32_t*, uint32_t index) const {
      return cells[index];
    }

    const uint32_t* cells;
  };

  __device__ View Load(const auto& sampler) {
    for (uint32_t i = threadIdx.x; i <= sampler.mask; i += kBlockThreads) {
      cells[i] = sampler.cells[i];
    }
    return {cells};
  }

  uint32_t cells[samplers::kMaxAliasCells];
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
