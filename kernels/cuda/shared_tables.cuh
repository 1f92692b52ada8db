// The samplers' tables in shared memory. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
#define VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_

#include "kernels/cuda/warp.cuh"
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

  // Turns a row's name into its distance in bytes from the first row, but for a constant.
  static constexpr int kShift = kNormalRowShift - 7;
  static_assert(sizeof(float2[kCopies]) == 1 << 7);

  struct View {
    __device__ __forceinline__ NormalRow<float> Row(uint32_t row_end) const {
      const auto* first =
          static_cast<const Pairs*>(__cvta_shared_to_generic((row_end >> kShift) + origin));
      NormalRow<float> row;
      VARIATE_UNROLL
      for (int i = 0; i < kPairs; ++i) {
        const float2 pair = first[i][0][0];
        row.term[2 * i] = pair.x;
        row.term[2 * i + 1] = pair.y;
      }
      return row;
    }

    uint32_t origin;
  };

  __device__ View Load(const auto&) {
    const uint32_t copy = threadIdx.x % kCopies;
    for (uint32_t row = threadIdx.x / kCopies; row < kNormalRows; row += kBlockThreads / kCopies) {
      const auto* terms = reinterpret_cast<const float2*>(NormalRows() + row * kNormalRowStride);
      for (int i = 0; i < kPairs; ++i) pairs[i][row][copy] = terms[i];
    }
    return {
        InRegister(__cvta_generic_to_shared(&pairs[0][0][copy]) - (kFirstNormalRowEnd >> kShift))};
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
struct SharedTables<Table::kCells> {
  struct View {
    __device__ __forceinline__ uint32_t Cell(const uint32_t*, uint32_t index) const {
      return cells[index];
    }

    const uint32_t* cells;
  };

  __device__ View Load(const auto& sampler) {
    for (uint32_t i = threadIdx.x; i < sampler.cell_count(); i += kBlockThreads) {
      cells[i] = sampler.cells[i];
    }
    return {cells};
  }

  uint32_t cells[kMaxCells];
};

template <>
struct SharedTables<Table::kLongCells> {
  struct View {
    __device__ __forceinline__ uint32_t Cell(const uint32_t* cells, uint32_t index) const {
      return __ldg(cells + index);
    }
  };

  __device__ View Load(const auto&) { return {}; }
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_SHARED_TABLES_CUH_
